<?xml version="1.0" encoding="UTF-8"?>
<!-- A block near the largest that the header allows, and the deepest groups that compile. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="4" version="0">
  <xi:include href="common.xml"/>
  <types>
    <type name="Page" primitiveType="char" length="60000"/>
  </types>
  <message name="Large" id="1">
    <field name="page" id="0" type="Page"/>
    <field name="f1" id="1" type="uint8" presence="optional"/>
    <field name="f2" id="2" type="uint8" presence="optional"/>
    <field name="f3" id="3" type="uint8" presence="optional"/>
    <field name="f4" id="4" type="uint8" presence="optional"/>
    <field name="f5" id="5" type="uint8" presence="optional"/>
    <field name="f6" id="6" type="uint8" presence="optional"/>
    <field name="f7" id="7" type="uint8" presence="optional"/>
    <field name="f8" id="8" type="uint8" presence="optional"/>
    <field name="f9" id="9" type="uint8" presence="optional"/>
    <field name="f10" id="10" type="uint8" presence="optional"/>
    <field name="f11" id="11" type="uint8" presence="optional"/>
    <field name="f12" id="12" type="uint8" presence="optional"/>
    <field name="f13" id="13" type="uint8" presence="optional"/>
    <field name="f14" id="14" type="uint8" presence="optional"/>
    <field name="f15" id="15" type="uint8" presence="optional"/>
    <field name="f16" id="16" type="uint8" presence="optional"/>
    <field name="f17" id="17" type="uint8" presence="optional"/>
    <field name="f18" id="18" type="uint8" presence="optional"/>
    <field name="f19" id="19" type="uint8" presence="optional"/>
    <field name="f20" id="20" type="uint8" presence="optional"/>
    <field name="f21" id="21" type="uint8" presence="optional"/>
    <field name="f22" id="22" type="uint8" presence="optional"/>
    <field name="f23" id="23" type="uint8" presence="optional"/>
    <field name="f24" id="24" type="uint8" presence="optional"/>
    <field name="f25" id="25" type="uint8" presence="optional"/>
    <field name="f26" id="26" type="uint8" presence="optional"/>
    <field name="f27" id="27" type="uint8" presence="optional"/>
    <field name="f28" id="28" type="uint8" presence="optional"/>
    <field name="f29" id="29" type="uint8" presence="optional"/>
    <field name="f30" id="30" type="uint8" presence="optional"/>
    <field name="f31" id="31" type="uint8" presence="optional"/>
    <field name="f32" id="32" type="uint8" presence="optional"/>
  </message>
  <message name="Deep" id="2">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><group name="g" id="1"><group name="g" id="1"><group name="g" id="1">
    <group name="g" id="1"><field name="leaf" id="1" type="uint8"/></group>
    </group></group></group></group>
    </group></group></group></group>
    </group></group></group></group>
    </group></group></group></group>
    </group></group></group></group>
    </group></group></group></group>
    </group></group></group></group>
  </message>
</messageSchema>
