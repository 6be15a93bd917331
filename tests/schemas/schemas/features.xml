<?xml version="1.0" encoding="UTF-8"?>
<!-- Each kind of field and of data. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="1" version="1">
  <xi:include href="common.xml"/>
  <types>
    <type name="Symbol" primitiveType="char" length="4"/>
    <type name="Pair" primitiveType="int16" length="2"/>
    <type name="Raw" primitiveType="uint8" length="3" characterEncoding="UTF-8"/>
    <type name="Count" primitiveType="uint16" presence="optional" nullValue="0" minValue="1" maxValue="999"/>
    <type name="Ratio" primitiveType="float" presence="optional" nullValue="-1.5" minValue="0" maxValue="1"/>
    <type name="Blank" primitiveType="char" length="2" presence="optional" nullValue=" "/>
    <type name="Level" primitiveType="int8" presence="optional" nullValue="9"/>
    <type name="Venue" primitiveType="char" presence="constant">XLON</type>
    <type name="Pi" primitiveType="double" presence="constant">3.141592653589793</type>
    <type name="Floor" primitiveType="int64" presence="constant">-9223372036854775807</type>
    <type name="Sell" primitiveType="char" presence="constant" valueRef="Side.Sell"/>
    <type name="Latin" primitiveType="char" length="4" characterEncoding="ISO-8859-1"/>
    <type name="Wide" primitiveType="char" length="6" characterEncoding="UTF-16LE"/>
    <enum name="Side" encodingType="char">
      <validValue name="Buy">B</validValue>
      <validValue name="Sell">S</validValue>
    </enum>
    <enum name="Urgency" encodingType="Level">
      <validValue name="Low">-1</validValue>
      <validValue name="High" sinceVersion="1">1</validValue>
    </enum>
    <set name="Flags" encodingType="uint64">
      <choice name="last">63</choice>
      <choice name="first">0</choice>
    </set>
    <composite name="Price">
      <type name="mantissa" primitiveType="int32" presence="optional"/>
      <type name="exponent" primitiveType="int8" presence="constant">-2</type>
    </composite>
    <composite name="Quote">
      <ref name="price" type="Price"/>
      <enum name="state" encodingType="uint8" offset="5">
        <validValue name="Firm">2</validValue>
      </enum>
      <set name="marks" encodingType="uint8">
        <choice name="stale">1</choice>
      </set>
      <composite name="size">
        <ref name="lots" type="Count" offset="1"/>
      </composite>
    </composite>
    <composite name="ascii16">
      <type name="length" primitiveType="uint16"/>
      <type name="varData" primitiveType="char" length="0" characterEncoding="US-ASCII"/>
    </composite>
    <composite name="bytes32">
      <type name="length" primitiveType="uint32" maxValue="5"/>
      <type name="varData" primitiveType="char" length="0"/>
    </composite>
    <composite name="latin8">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="char" length="0" characterEncoding="ISO-8859-1"/>
    </composite>
    <composite name="wide8">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="char" length="0" characterEncoding="UTF-16"/>
    </composite>
    <composite name="kanji8">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="char" length="0" characterEncoding="Shift_JIS"/>
    </composite>
    <composite name="wider8">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="char" length="0" characterEncoding="UTF-32"/>
    </composite>
  </types>
  <message name="Primitives" id="1">
    <field name="a" id="1" type="char"/>
    <field name="b" id="2" type="int8"/>
    <field name="c" id="3" type="int16"/>
    <field name="d" id="4" type="int32"/>
    <field name="e" id="5" type="int64"/>
    <field name="f" id="6" type="uint8"/>
    <field name="g" id="7" type="uint16"/>
    <field name="h" id="8" type="uint32"/>
    <field name="i" id="9" type="uint64"/>
    <field name="j" id="10" type="float"/>
    <field name="k" id="11" type="double"/>
    <field name="symbol" id="12" type="Symbol"/>
    <field name="pair" id="13" type="Pair"/>
    <field name="raw" id="14" type="Raw"/>
    <field name="side" id="15" type="Side"/>
    <field name="flags" id="16" type="Flags"/>
  </message>
  <message name="Optionals" id="2">
    <field name="signed" id="1" type="int16" presence="optional"/>
    <field name="unsigned" id="2" type="uint8" presence="optional"/>
    <field name="real" id="3" type="float" presence="optional"/>
    <field name="count" id="4" type="Count"/>
    <field name="ratio" id="5" type="Ratio"/>
    <field name="blank" id="6" type="Blank"/>
    <field name="pair" id="7" type="Pair" presence="optional"/>
    <field name="side" id="8" type="Side" presence="optional"/>
    <field name="urgency" id="9" type="Urgency"/>
    <field name="price" id="10" type="Price" presence="optional"/>
  </message>
  <message name="Constants" id="3">
    <field name="venue" id="1" type="Venue"/>
    <field name="pi" id="2" type="Pi"/>
    <field name="floor" id="3" type="Floor"/>
    <field name="side" id="4" type="Side" presence="constant" valueRef="Side.Buy"/>
    <field name="letter" id="5" type="Sell"/>
    <field name="number" id="6" type="int32" presence="constant" valueRef="Urgency.Low"/>
  </message>
  <message name="Padded" id="4" blockLength="16">
    <field name="old" id="1" type="uint8" offset="1" deprecated="1"/>
    <field name="quote" id="2" type="Quote" offset="4"/>
    <group name="rows" id="3" blockLength="4">
      <field name="value" id="1" type="uint8" offset="2"/>
    </group>
  </message>
  <message name="Data" id="5">
    <data name="text" id="1" type="text8"/>
    <data name="ascii" id="2" type="ascii16"/>
    <data name="blob" id="3" type="bytes32"/>
  </message>
  <message name="Charsets" id="6">
    <field name="latinArray" id="1" type="Latin"/>
    <field name="wideArray" id="2" type="Wide" presence="optional"/>
    <data name="latin" id="3" type="latin8"/>
    <data name="wide" id="4" type="wide8"/>
    <data name="kanji" id="5" type="kanji8"/>
    <data name="wider" id="6" type="wider8" sinceVersion="1"/>
  </message>
</messageSchema>
