<?xml version="1.0" encoding="UTF-8"?>
<!-- Every attribute of statwire's namespace, big-endian so that the bits of presence cross bytes in reverse. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               xmlns:rs="urn:statwire:rust" id="9" version="0" byteOrder="bigEndian">
  <xi:include href="common.xml"/>
  <types>
    <set name="Present" encodingType="uint16">
      <choice name="lastPrice">0</choice>
      <choice name="volume">9</choice>
    </set>
    <enum name="Side" encodingType="uint8">
      <validValue name="bid">0</validValue>
      <validValue name="ask">1</validValue>
    </enum>
  </types>
  <message name="TopOfBook" id="1" rs:type="Book" rs:entry="The best prices." rs:family="book">
    <field name="present" id="1" type="Present" rs:presence="true"/>
    <field name="lastPrice" id="2" type="float" rs:metric="price.last"/>
    <field name="volume" id="3" type="uint8" rs:metric="-"/>
    <group name="levels" id="10" rs:type="Level" rs:family="level">
      <field name="side" id="1" type="Side" rs:required="true" rs:names="metric"/>
      <field name="size" id="2" type="uint16"/>
    </group>
    <data name="venue" id="20" type="text8" rs:default="XCME" rs:names="row"/>
  </message>
</messageSchema>
