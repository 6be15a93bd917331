<?xml version="1.0" encoding="UTF-8"?>
<!-- Each shape of group, and entries that take no bytes. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="3" version="1">
  <xi:include href="common.xml"/>
  <types>
    <composite name="huge">
      <type name="blockLength" primitiveType="uint64"/>
      <type name="numInGroup" primitiveType="uint64"/>
    </composite>
  </types>
  <message name="Nothing" id="0"/>
  <message name="Hollow" id="1">
    <group name="fixed" id="1" dimensionType="huge"/>
    <group name="texts" id="2" dimensionType="huge">
      <data name="text" id="1" type="text8" sinceVersion="1"/>
    </group>
    <group name="nested" id="3" dimensionType="huge">
      <group name="inner" id="1" dimensionType="huge" sinceVersion="1"/>
    </group>
  </message>
  <message name="Tree" id="2">
    <group name="branches" id="1">
      <field name="id" id="1" type="uint8"/>
      <group name="twigs" id="2">
        <group name="leaves" id="1">
          <field name="weight" id="1" type="int16"/>
        </group>
        <data name="blob" id="2" type="bytes16"/>
      </group>
      <group name="labels" id="3">
        <data name="key" id="1" type="text8"/>
        <data name="value" id="2" type="text8"/>
      </group>
    </group>
    <data name="name" id="2" type="text8"/>
  </message>
  <message name="Drawers" id="3">
    <group name="rows" id="1">
      <group name="boxes" id="1">
        <group name="slots" id="1" dimensionType="huge"/>
        <group name="notes" id="2" dimensionType="huge" sinceVersion="1">
          <data name="text" id="1" type="text8" sinceVersion="1"/>
        </group>
      </group>
    </group>
  </message>
</messageSchema>
