<?xml version="1.0" encoding="UTF-8"?>
<!-- Composites that gain members, a header with members of its own, and text in other encodings. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" id="9" version="3">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint8"/>
      <type name="templateId" primitiveType="uint8"/>
      <type name="schemaId" primitiveType="uint8"/>
      <type name="version" primitiveType="uint8"/>
      <set name="flags" encodingType="uint8"><choice name="resent">0</choice></set>
      <type name="numGroups" primitiveType="uint8"/>
      <type name="sequence" primitiveType="uint16" presence="optional"/>
    </composite>
    <composite name="groupSizeEncoding">
      <type name="blockLength" primitiveType="uint8"/>
      <type name="numInGroup" primitiveType="uint32"/>
    </composite>
    <composite name="wide">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="UTF-16LE"/>
    </composite>
    <enum name="Speed" encodingType="int8" sinceVersion="2"><validValue name="Slow">-1</validValue></enum>
    <composite name="Route">
      <type name="lane" primitiveType="uint8"/>
      <type name="zone" primitiveType="uint8" sinceVersion="1"/>
      <ref name="speed" type="Speed"/>
      <type name="unit" primitiveType="char" presence="constant" sinceVersion="2">km</type>
    </composite>
    <composite name="Trip">
      <type name="town" primitiveType="char" length="2" characterEncoding="ISO-8859-1"/>
      <ref name="route" type="Route"/>
      <type name="toll" primitiveType="float" presence="optional" nullValue="0.1" sinceVersion="3"/>
    </composite>
  </types>
  <message name="Plan" id="1">
    <field name="header" id="1" type="uint8"/>
    <field name="encodedLen" id="2" type="uint8"/>
    <field name="trip" id="3" type="Trip"/>
    <group name="legs" id="4">
      <field name="route" id="1" type="Route" sinceVersion="1"/>
    </group>
    <data name="note" id="5" type="wide" sinceVersion="2"/>
  </message>
</messageSchema>
