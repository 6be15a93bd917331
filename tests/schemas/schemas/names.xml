<?xml version="1.0" encoding="UTF-8"?>
<!-- Names and text that would break naive output. -->
<messageSchema xmlns="http://fixprotocol.io/2016/sbe" xmlns:xi="http://www.w3.org/2001/XInclude"
               id="6" version="0" description="one&#10;compile_error!(&quot;two&quot;);">
  <xi:include href="common.xml"/>
  <types>
    <enum name="Result" encodingType="uint8"><validValue name="Result">1</validValue></enum>
    <enum name="Option" encodingType="uint8"><validValue name="Option">1</validValue></enum>
    <enum name="Some" encodingType="uint8"><validValue name="Some">1</validValue></enum>
    <enum name="None" encodingType="uint8"><validValue name="None">1</validValue></enum>
    <enum name="Ok" encodingType="uint8"><validValue name="Ok">1</validValue></enum>
    <enum name="Self" encodingType="uint8"><validValue name="Self">1</validValue></enum>
    <enum name="self" encodingType="uint8"><validValue name="self">1</validValue></enum>
    <enum name="Iterator" encodingType="uint8"><validValue name="Iterator">1</validValue></enum>
    <enum name="Debug" encodingType="uint8"><validValue name="Debug">1</validValue></enum>
    <enum name="Serialize" encodingType="uint8"><validValue name="Serialize">1</validValue></enum>
    <enum name="SerializeStruct" encodingType="uint8"><validValue name="SerializeStruct">1</validValue></enum>
    <enum name="PhantomData" encodingType="uint8"><validValue name="PhantomData">1</validValue></enum>
    <enum name="S" encodingType="uint8"><validValue name="S">1</validValue></enum>
    <enum name="wire" encodingType="uint8"><validValue name="wire">1</validValue></enum>
    <enum name="u8" encodingType="uint8"><validValue name="u8">1</validValue></enum>
    <enum name="_" encodingType="uint8"><validValue name="_">1</validValue></enum>
    <set name="Into" encodingType="uint64"><choice name="Into">1</choice></set>
    <set name="From" encodingType="uint64"><choice name="From">1</choice></set>
    <set name="Sized" encodingType="uint64"><choice name="Sized">1</choice></set>
    <set name="Value" encodingType="uint64"><choice name="Value">1</choice></set>
    <set name="Json" encodingType="uint64"><choice name="Json">1</choice></set>
    <enum name="char" encodingType="char">
      <validValue name="quote">'</validValue>
      <validValue name="backslash">\</validValue>
      <validValue name="space"> </validValue>
      <validValue name="name">é</validValue>
      <validValue name="NAME">}</validValue>
      <validValue name="SIZE">"</validValue>
      <validValue name="_1">1</validValue>
    </enum>
    <enum name="Empty" encodingType="int64"/>
    <set name="Void" encodingType="uint8"/>
    <composite name="Default">
      <type name="new" primitiveType="uint8"/>
      <type name="default" primitiveType="uint8"/>
      <type name="read" primitiveType="uint8"/>
      <type name="write" primitiveType="uint8"/>
      <type name="same" primitiveType="uint8"/>
      <type name="clone" primitiveType="uint8"/>
      <type name="eq" primitiveType="uint8"/>
      <type name="as_bytes" primitiveType="uint8"/>
      <ref name="Option" type="Option"/>
      <composite name="Self"/>
    </composite>
    <composite name="Block"><ref name="Block" type="Default"/></composite>
    <type name="Breakout" primitiveType="char" presence="constant">"; } \ {0} */&#10;}&#13;&#x202E;&#x200B; {</type>
  </types>
  <message name="Keywords" id="1">
    <field name="type" id="1" type="uint8"/>
    <field name="self" id="2" type="uint8"/>
    <field name="Self" id="3" type="uint8"/>
    <field name="crate" id="4" type="uint8"/>
    <field name="super" id="5" type="uint8"/>
    <field name="gen" id="6" type="uint8"/>
    <field name="try" id="7" type="uint8"/>
    <field name="async" id="8" type="uint8"/>
    <field name="fn" id="9" type="uint8"/>
    <field name="_" id="10" type="uint8"/>
    <field name="__" id="11" type="uint8"/>
    <field name="_1" id="12" type="uint8"/>
    <field name="fooBar" id="13" type="uint8"/>
    <field name="foo_bar" id="14" type="uint8"/>
    <field name="FooBar" id="15" type="uint8"/>
    <field name="foo_bar_2" id="16" type="uint8"/>
    <field name="withFoo" id="17" type="uint8"/>
    <field name="foo" id="18" type="uint8"/>
    <field name="new" id="19" type="uint8"/>
    <field name="parse" id="20" type="uint8"/>
    <field name="block" id="21" type="uint8"/>
    <field name="asBytes" id="22" type="uint8"/>
    <field name="clone" id="23" type="uint8"/>
    <field name="into" id="24" type="uint8"/>
    <field name="finish" id="25" type="uint8"/>
    <field name="len" id="26" type="uint8"/>
    <field name="is_empty" id="27" type="uint8"/>
    <field name="next" id="28" type="uint8"/>
    <field name="from_str" id="29" type="uint8"/>
    <field name="to_string" id="30" type="uint8"/>
    <field name="add" id="31" type="uint8"/>
    <field name="iter" id="32" type="uint8"/>
    <field name="value" id="33" type="uint8"/>
    <field name="bytes" id="34" type="uint8"/>
    <field name="nested" id="50" type="Block"/>
    <field name="letter" id="51" type="char"/>
    <field name="result" id="52" type="Result" presence="optional"/>
  </message>
  <message name="Parts" id="2">
    <group name="self" id="1"><data name="self" id="1" type="text8"/></group>
    <group name="wire" id="2"><data name="wire" id="1" type="text8"/></group>
    <group name="types" id="3"><data name="types" id="1" type="text8"/></group>
    <group name="core" id="4"><data name="core" id="1" type="text8"/></group>
    <group name="Block" id="5"><data name="Block" id="1" type="text8"/></group>
    <group name="View" id="6"><data name="View" id="1" type="text8"/></group>
    <group name="encode" id="7"><data name="encode" id="1" type="text8"/></group>
    <group name="visitor" id="8"><data name="visitor" id="1" type="text8"/></group>
    <group name="finish" id="9"><data name="finish" id="1" type="text8"/></group>
    <group name="bytes" id="10"><data name="bytes" id="1" type="text8"/></group>
    <group name="from" id="11"><data name="from" id="1" type="text8"/></group>
    <group name="Parts" id="20"><group name="Parts" id="1"/></group>
    <group name="push" id="21"><group name="push" id="1"/></group>
    <group name="drop" id="22"><group name="drop" id="1"/></group>
    <group name="clippy" id="23"><group name="clippy" id="1"/></group>
    <data name="version" id="30" type="text8"/>
    <data name="spec" id="31" type="text8"/>
    <data name="type" id="32" type="text8"/>
    <data name="Type" id="33" type="text8"/>
    <data name="done" id="34" type="text8"/>
    <data name="len" id="35" type="text8"/>
  </message>
  <message name="Descriptions" id="3" description="*/ }&#10;compile_error!(&quot;escaped&quot;);&#13;/* {">
    <field name="doctest" id="1" type="uint8" description="&#10;```&#10;panic!()&#10;```&#10;&#10;    panic!()"/>
    <field name="markup" id="2" type="uint8" description="[link] [^1] &lt;b&gt; http://example.com/ ` \"/>
    <field name="unseen" id="3" type="uint8" description="&#x202E;a&#x2066;&#x2028;&#x85;&#9;&#x200B;b ("/>
    <field name="constant" id="4" type="Breakout" semanticType="&#10;fn main() {}"/>
  </message>
  <message name="Self" id="10"/>
  <message name="self" id="11"/>
  <message name="Message" id="12"/>
  <message name="Result" id="13"/>
  <message name="types" id="14"/>
  <message name="wire" id="15"/>
  <message name="statwire" id="16"/>
  <message name="core" id="17"/>
  <message name="u32" id="18"/>
  <message name="char" id="19"/>
  <message name="_" id="20"/>
  <message name="HEADER" id="21"/>
</messageSchema>
