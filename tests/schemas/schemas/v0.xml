<?xml version="1.0" encoding="UTF-8"?>
<!-- Version 0 of a schema that grows. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="5" version="0">
  <xi:include href="common.xml"/>
  <types>
    <enum name="Side" encodingType="uint8">
      <validValue name="Buy">0</validValue>
    </enum>
    <set name="Flags" encodingType="uint8">
      <choice name="urgent">0</choice>
    </set>
  </types>
  <message name="Order" id="1" blockLength="8">
    <field name="id" id="1" type="uint32"/>
    <field name="side" id="2" type="Side"/>
    <field name="flags" id="3" type="Flags"/>
    <group name="fills" id="10">
      <field name="size" id="1" type="uint16"/>
    </group>
    <group name="notes" id="11">
      <data name="text" id="2" type="text8"/>
    </group>
  </message>
</messageSchema>
