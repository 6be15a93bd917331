<?xml version="1.0" encoding="UTF-8"?>
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="market" id="7" version="0" byteOrder="littleEndian"
                   description="A flat message, one with padded groups and one with nested groups, for timing generated code.">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
    <composite name="groupSizeEncoding">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="numInGroup" primitiveType="uint16"/>
    </composite>
    <composite name="varBytes">
      <type name="length" primitiveType="uint16"/>
      <type name="varData" primitiveType="uint8" length="0"/>
    </composite>
    <type name="Id" primitiveType="char" length="16"/>
    <type name="Account" primitiveType="char" length="10"/>
    <type name="Ticker" primitiveType="char" length="8"/>
    <type name="OptionalPrice" primitiveType="int64" presence="optional" nullValue="9223372036854775807"/>
    <type name="OptionalSize" primitiveType="uint32" presence="optional" nullValue="4294967295"/>
    <enum name="Side" encodingType="uint8">
      <validValue name="Buy">0</validValue>
      <validValue name="Sell">1</validValue>
    </enum>
  </types>

  <sbe:message name="Order" id="1">
    <field name="clientId" id="1" type="Id"/>
    <field name="account" id="2" type="Account"/>
    <field name="ticker" id="3" type="Ticker"/>
    <field name="side" id="4" type="Side"/>
    <field name="time" id="5" type="uint64"/>
    <field name="price" id="6" type="OptionalPrice"/>
    <field name="size" id="7" type="uint32"/>
    <field name="shown" id="8" type="OptionalSize"/>
  </sbe:message>

  <sbe:message name="Book" id="2">
    <field name="time" id="1" type="uint64"/>
    <field name="sequence" id="2" type="uint32"/>
    <group name="levels" id="3" dimensionType="groupSizeEncoding" blockLength="24">
      <field name="price" id="4" type="OptionalPrice"/>
      <field name="size" id="5" type="uint32"/>
      <field name="shown" id="6" type="OptionalSize"/>
      <field name="side" id="7" type="Side"/>
    </group>
  </sbe:message>

  <sbe:message name="Basket" id="3">
    <field name="time" id="1" type="uint64"/>
    <group name="legs" id="2" dimensionType="groupSizeEncoding">
      <field name="ticker" id="3" type="Ticker"/>
      <group name="fills" id="4" dimensionType="groupSizeEncoding">
        <field name="price" id="5" type="int64"/>
        <field name="size" id="6" type="uint32"/>
      </group>
    </group>
    <data name="note" id="7" type="varBytes"/>
  </sbe:message>
</sbe:messageSchema>
