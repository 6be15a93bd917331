<?xml version="1.0" encoding="UTF-8"?>
<!-- What an order gateway uses: templates, sizes and editors, with and without newer fields. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               xmlns:rs="urn:statwire:rust" id="11" version="1">
  <xi:include href="common.xml"/>
  <types>
    <type name="Id" primitiveType="char" length="4"/>
    <enum name="Side" encodingType="uint8">
      <validValue name="Buy">0</validValue>
    </enum>
    <composite name="Route">
      <type name="hops" primitiveType="uint8"/>
      <ref name="side" type="Side"/>
    </composite>
  </types>
  <!-- The owned types take names that generated code wants too. -->
  <message name="Order" id="1" blockLength="12" rs:type="UnsetRoute">
    <field name="id" id="1" type="Id"/>
    <field name="side" id="2" type="Side"/>
    <field name="shown" id="3" type="uint16" presence="optional"/>
    <field name="route" id="4" type="Route"/>
    <group name="legs" id="10">
      <field name="size" id="11" type="uint8"/>
      <group name="fills" id="12" blockLength="3">
        <field name="size" id="13" type="uint16"/>
      </group>
      <data name="note" id="14" type="text8"/>
    </group>
  </message>
  <message name="Cancel" id="2">
    <field name="id" id="1" type="Id"/>
    <field name="parent" id="2" type="Id" sinceVersion="1"/>
  </message>
  <message name="Notice" id="3" rs:type="Lengths">
    <data name="text" id="1" type="text8"/>
  </message>
</messageSchema>
