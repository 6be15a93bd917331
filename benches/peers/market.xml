<?xml version="1.0" encoding="UTF-8"?>
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="market" id="7" version="0"
                   description="Two small messages, for timing generated readers.">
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
    <composite name="bytes">
      <type name="length" primitiveType="uint16"/>
      <type name="varData" primitiveType="uint8" length="0"/>
    </composite>
  </types>

  <sbe:message name="Flat" id="1">
    <field name="time" id="1" type="uint64"/>
    <field name="sequence" id="2" type="uint32"/>
    <group name="levels" id="3">
      <field name="price" id="4" type="uint64"/>
      <field name="quantity" id="5" type="uint32"/>
      <field name="side" id="6" type="uint8"/>
    </group>
  </sbe:message>

  <sbe:message name="Nested" id="2">
    <field name="time" id="1" type="uint64"/>
    <field name="sequence" id="2" type="uint32"/>
    <group name="books" id="7">
      <field name="instrument" id="8" type="uint32"/>
      <group name="levels" id="3">
        <field name="price" id="4" type="uint64"/>
        <field name="quantity" id="5" type="uint32"/>
        <field name="side" id="6" type="uint8"/>
      </group>
    </group>
    <data name="note" id="9" type="bytes"/>
  </sbe:message>
</sbe:messageSchema>
