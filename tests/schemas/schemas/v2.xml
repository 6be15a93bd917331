<?xml version="1.0" encoding="UTF-8"?>
<!-- Version 2 of a schema that grows. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="5" version="2">
  <xi:include href="common.xml"/>
  <types>
    <enum name="Side" encodingType="uint8">
      <validValue name="Buy">0</validValue>
      <validValue name="Short" sinceVersion="1">7</validValue>
    </enum>
    <set name="Flags" encodingType="uint8">
      <choice name="urgent">0</choice>
      <choice name="hidden" sinceVersion="1">3</choice>
    </set>
    <type name="Fee" primitiveType="int16" sinceVersion="2"/>
    <composite name="Reason">
      <type name="code" primitiveType="uint8" sinceVersion="2"/>
    </composite>
  </types>
  <message name="Order" id="1" blockLength="10">
    <field name="id" id="1" type="uint32"/>
    <field name="side" id="2" type="Side"/>
    <field name="flags" id="3" type="Flags"/>
    <field name="account" id="4" type="uint16" sinceVersion="1"/>
    <field name="fee" id="5" type="Fee"/>
    <group name="fills" id="10">
      <field name="size" id="1" type="uint16"/>
      <field name="venue" id="2" type="uint8" presence="optional" sinceVersion="1"/>
    </group>
    <group name="notes" id="11">
      <field name="author" id="1" type="uint8" sinceVersion="2"/>
      <data name="text" id="2" type="text8"/>
    </group>
    <group name="tags" id="12" sinceVersion="1">
      <field name="tag" id="1" type="uint8"/>
    </group>
    <data name="memo" id="20" type="text8" sinceVersion="2"/>
  </message>
  <message name="Cancel" id="2" sinceVersion="2">
    <field name="reason" id="1" type="Reason"/>
    <group name="ids" id="2">
      <field name="id" id="1" type="uint8"/>
    </group>
  </message>
</messageSchema>
