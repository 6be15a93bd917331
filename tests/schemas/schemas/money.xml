<?xml version="1.0" encoding="UTF-8"?>
<!-- Decimals, enums that have to be set, and required members that came later. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               xmlns:rs="urn:statwire:rust" id="6" version="1">
  <xi:include href="common.xml"/>
  <types>
    <composite name="Cents">
      <type name="mantissa" primitiveType="int16" presence="optional"/>
      <type name="exponent" primitiveType="int8" presence="constant">-2</type>
    </composite>
    <composite name="Amount">
      <type name="Exponent" primitiveType="int8"/>
      <type name="Mantissa" primitiveType="uint8"/>
    </composite>
    <enum name="Side" encodingType="uint8">
      <validValue name="Buy">0</validValue>
      <validValue name="Sell">1</validValue>
    </enum>
  </types>
  <message name="Trade" id="1">
    <field name="side" id="1" type="Side"/>
    <field name="usual" id="2" type="Side" rs:default="Sell"/>
    <field name="price" id="3" type="Cents"/>
    <field name="count" id="4" type="uint32" sinceVersion="1"/>
    <field name="fee" id="5" type="Amount" sinceVersion="1"/>
    <field name="hedge" id="6" type="Side" sinceVersion="1"/>
    <group name="legs" id="7">
      <field name="side" id="1" type="Side"/>
    </group>
  </message>
  <message name="Refund" id="2" sinceVersion="1">
    <field name="code" id="1" type="uint8" sinceVersion="1"/>
  </message>
</messageSchema>
