<?xml version="1.0" encoding="UTF-8"?>
<!-- Big-endian, with headers of unusual order, widths and gaps. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe"
               id="258" version="3" byteOrder="bigEndian" headerType="frame">
  <types>
    <composite name="frame">
      <type name="version" primitiveType="uint8"/>
      <type name="templateId" primitiveType="uint32" offset="2"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="blockLength" primitiveType="uint8"/>
      <type name="numGroups" primitiveType="uint8"/>
      <type name="numVarDataFields" primitiveType="uint8"/>
      <type name="spare" primitiveType="uint8"/>
    </composite>
    <composite name="few">
      <type name="numInGroup" primitiveType="uint8" minValue="1" maxValue="3"/>
      <type name="blockLength" primitiveType="uint16" offset="2"/>
    </composite>
    <composite name="text32">
      <type name="length" primitiveType="uint32"/>
      <type name="varData" primitiveType="char" length="0" characterEncoding="UTF-8"/>
    </composite>
    <type name="Pair" primitiveType="uint16" length="2"/>
    <enum name="Kind" encodingType="uint16">
      <validValue name="Big">258</validValue>
    </enum>
    <set name="Bits" encodingType="uint16">
      <choice name="low">0</choice>
    </set>
    <composite name="Span">
      <type name="from" primitiveType="int16"/>
      <type name="to" primitiveType="int16" presence="optional"/>
    </composite>
  </types>
  <message name="Sample" id="70000">
    <field name="real" id="1" type="float"/>
    <field name="pair" id="2" type="Pair"/>
    <field name="kind" id="3" type="Kind"/>
    <field name="bits" id="4" type="Bits"/>
    <field name="span" id="5" type="Span"/>
    <group name="values" id="6" dimensionType="few">
      <field name="value" id="1" type="uint16"/>
    </group>
    <data name="note" id="7" type="text32"/>
  </message>
</messageSchema>
