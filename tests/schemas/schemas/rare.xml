<?xml version="1.0" encoding="UTF-8"?>
<!-- Two runs of rare groups, of which one came later. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               xmlns:rs="urn:statwire:rust" id="12" version="1">
  <xi:include href="common.xml"/>
  <message name="Tick" id="1">
    <field name="time" id="1" type="uint8"/>
    <group name="halts" id="10" rs:rare="true">
      <field name="reason" id="11" type="uint8"/>
    </group>
    <group name="news" id="20" rs:rare="true">
      <data name="headline" id="21" type="text8"/>
    </group>
    <group name="prices" id="30">
      <field name="price" id="31" type="uint16"/>
    </group>
    <group name="corrections" id="40" rs:rare="true" sinceVersion="1">
      <field name="price" id="41" type="uint16"/>
    </group>
  </message>
</messageSchema>
