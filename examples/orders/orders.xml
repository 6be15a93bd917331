<?xml version="1.0" encoding="UTF-8"?>
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" id="7" version="0">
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
    <composite name="text">
      <type name="length" primitiveType="uint16"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="UTF-8"/>
    </composite>
    <type name="Symbol" primitiveType="char" length="6"/>
    <enum name="Side" encodingType="char">
      <validValue name="Buy">B</validValue>
      <validValue name="Sell">S</validValue>
    </enum>
  </types>
  <message name="Order" id="1">
    <field name="id" id="1" type="uint32"/>
    <field name="side" id="2" type="Side"/>
    <field name="symbol" id="3" type="Symbol"/>
    <group name="fills" id="10">
      <field name="size" id="11" type="uint16"/>
    </group>
    <data name="memo" id="20" type="text"/>
  </message>
</messageSchema>
