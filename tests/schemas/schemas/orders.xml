<?xml version="1.0" encoding="UTF-8"?>
<!-- The example of docs/schemas.md. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="7" version="0">
  <xi:include href="common.xml"/>
  <message name="Order" id="1">
    <field name="id" id="1" type="uint32"/>
    <group name="fills" id="10">
      <field name="size" id="1" type="uint16"/>
    </group>
    <data name="memo" id="20" type="text8"/>
  </message>
</messageSchema>
