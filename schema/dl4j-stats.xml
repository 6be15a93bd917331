<?xml version="1.0" encoding="UTF-8"?>
<!-- Frozen: every release of Deeplearning4j from 0.7.0 to 1.0.0-M2.1 writes this layout. -->
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="dl4j" id="1" version="0" byteOrder="littleEndian"
                   description="The training statistics of Deeplearning4j.">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
    <composite name="groupSizeEncoding">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="numInGroup" primitiveType="uint16"/>
    </composite>
    <composite name="text">
      <type name="length" primitiveType="uint32" maxValue="1073741824"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="UTF-8"/>
    </composite>

    <enum name="MemoryType" encodingType="uint8" description="What a memory figure measures.">
      <validValue name="JvmCurrent" description="Heap in use.">0</validValue>
      <validValue name="JvmMax" description="Limit of the heap.">1</validValue>
      <validValue name="OffHeapCurrent" description="Native memory in use.">2</validValue>
      <validValue name="OffHeapMax" description="Limit of native memory.">3</validValue>
      <validValue name="DeviceCurrent" description="Memory in use on one device.">4</validValue>
      <validValue name="DeviceMax" description="Capacity of one device.">5</validValue>
    </enum>
    <enum name="StatsType" encodingType="uint8" description="The tensor that a statistic describes.">
      <validValue name="Parameters" description="A parameter's values.">0</validValue>
      <validValue name="Gradients" description="Its gradients, before the optimiser.">1</validValue>
      <validValue name="Updates" description="The step that the optimiser made of them.">2</validValue>
      <validValue name="Activations" description="A layer's output.">3</validValue>
    </enum>
    <enum name="SummaryType" encodingType="uint8" description="A one-number summary of a tensor.">
      <validValue name="Mean" description="Arithmetic mean.">0</validValue>
      <validValue name="Stdev" description="Sample standard deviation.">1</validValue>
      <validValue name="MeanMagnitude" description="Mean of the absolute values.">2</validValue>
    </enum>
    <set name="UpdateFieldsPresent" encodingType="uint32"
         description="What an update holds. DL4J never sets histogramGradients or the stdev bits, so readers go by the groups.">
      <choice name="score">0</choice>
      <choice name="memoryUse">1</choice>
      <choice name="performance">2</choice>
      <choice name="garbageCollection">3</choice>
      <choice name="histogramParameters">4</choice>
      <choice name="histogramGradients">5</choice>
      <choice name="histogramUpdates">6</choice>
      <choice name="histogramActivations">7</choice>
      <choice name="meanParameters">8</choice>
      <choice name="meanGradients">9</choice>
      <choice name="meanUpdates">10</choice>
      <choice name="meanActivations">11</choice>
      <choice name="stdevParameters">12</choice>
      <choice name="stdevGradients">13</choice>
      <choice name="stdevUpdates">14</choice>
      <choice name="stdevActivations">15</choice>
      <choice name="meanMagnitudeParameters">16</choice>
      <choice name="meanMagnitudeGradients">17</choice>
      <choice name="meanMagnitudeUpdates">18</choice>
      <choice name="meanMagnitudeActivations">19</choice>
      <choice name="learningRates">20</choice>
      <choice name="dataSetMetaData">21</choice>
    </set>
    <set name="InitFieldsPresent" encodingType="uint8" description="The sections that static info holds.">
      <choice name="software">0</choice>
      <choice name="hardware">1</choice>
      <choice name="model">2</choice>
    </set>
  </types>

  <sbe:message name="StaticInfo" id="1" description="What stays the same during a run. An absent section is zeros and empty texts.">
    <field name="time" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="fieldsPresent" id="2" type="InitFieldsPresent"/>
    <field name="hwJvmProcessors" id="3" type="uint16" description="Processors available."/>
    <field name="hwNumDevices" id="4" type="uint8" description="The number of entries in hwDeviceInfoGroup."/>
    <field name="hwJvmMaxMemory" id="5" type="int64" description="Limit of the heap, in bytes."/>
    <field name="hwOffheapMaxMemory" id="6" type="int64" description="Limit of native memory, in bytes."/>
    <field name="modelNumLayers" id="7" type="int32" description="Layers in the model."/>
    <field name="modelNumParams" id="8" type="int64" description="Trainable values in the model."/>
    <group name="hwDeviceInfoGroup" id="9" description="One entry per accelerator.">
      <field name="deviceMemoryMax" id="10" type="int64" description="Its capacity, in bytes."/>
      <data name="deviceDescription" id="50" type="text" description="Its name."/>
    </group>
    <group name="swEnvironmentInfo" id="12" description="Free-form settings.">
      <data name="envKey" id="51" type="text" description="The setting's name."/>
      <data name="envValue" id="52" type="text" description="Its value."/>
    </group>
    <group name="modelParamNames" id="11" description="One entry per parameter tensor.">
      <data name="modelParamNames" id="53" type="text" description="Its name."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
    <data name="swArch" id="201" type="text" description="Processor architecture."/>
    <data name="swOsName" id="202" type="text" description="Operating system."/>
    <data name="swJvmName" id="203" type="text" description="Name of the runtime."/>
    <data name="swJvmVersion" id="204" type="text" description="Version of the runtime."/>
    <data name="swJvmSpecVersion" id="205" type="text" description="Version of the runtime's specification."/>
    <data name="swNd4jBackendClass" id="206" type="text" description="Numerical back end."/>
    <data name="swNd4jDataTypeName" id="207" type="text" description="Element type of the tensors."/>
    <data name="swHostName" id="208" type="text" description="Host name."/>
    <data name="swJvmUID" id="209" type="text" description="Identifies the process."/>
    <data name="hwHardwareUID" id="300" type="text" description="Identifies the machine."/>
    <data name="modelConfigClassName" id="400" type="text" description="Class of the model."/>
    <data name="modelConfigJson" id="401" type="text" description="Configuration of the model."/>
  </sbe:message>

  <sbe:message name="Update" id="2" description="The statistics of one training step.">
    <field name="time" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="deltaTime" id="2" type="int32" description="Milliseconds since the previous update. DL4J always writes 0."/>
    <field name="iterationCount" id="3" type="int32" description="The training step."/>
    <field name="fieldsPresent" id="4" type="UpdateFieldsPresent"/>
    <field name="statsCollectionDuration" id="5" type="int32" description="Milliseconds spent on collecting this update."/>
    <field name="score" id="6" type="double" description="The loss, or 0 when absent."/>
    <group name="memoryUse" id="100" description="The four host figures in order, then each device's use, then each device's capacity.">
      <field name="memoryType" id="101" type="MemoryType"/>
      <field name="memoryBytes" id="102" type="int64" description="The figure, in bytes."/>
    </group>
    <group name="performance" id="200" description="Progress and throughput: no entry or one.">
      <field name="totalRuntimeMs" id="201" type="int64" description="Milliseconds since training began."/>
      <field name="totalExamples" id="202" type="int64" description="Examples so far."/>
      <field name="totalMinibatches" id="203" type="int64" description="Batches so far."/>
      <field name="examplesPerSecond" id="204" type="float" description="Since the previous update."/>
      <field name="minibatchesPerSecond" id="205" type="float" description="Since the previous update."/>
    </group>
    <group name="gcStats" id="300" description="One entry per garbage collector.">
      <field name="deltaGCCount" id="301" type="int32" description="Collections since the previous update."/>
      <field name="deltaGCTimeMs" id="302" type="int32" description="Milliseconds that they took."/>
      <data name="gcName" id="1000" type="text" description="The collector."/>
    </group>
    <group name="paramNames" id="350" description="Names the first entries of perParameterStats.">
      <data name="paramName" id="1100" type="text" description="A parameter tensor."/>
    </group>
    <group name="layerNames" id="351" description="Names the remaining entries of perParameterStats.">
      <data name="layerName" id="1101" type="text" description="A layer."/>
    </group>
    <group name="perParameterStats" id="400" description="One entry per parameter name, then one per layer name.">
      <field name="learningRate" id="401" type="float" description="0 for a layer, and when absent."/>
      <group name="summaryStat" id="402" description="Ordered by statType, then summaryType.">
        <field name="statType" id="403" type="StatsType"/>
        <field name="summaryType" id="404" type="SummaryType"/>
        <field name="value" id="405" type="double" description="The summary."/>
      </group>
      <group name="histograms" id="406" description="Ordered by statType.">
        <field name="statType" id="407" type="StatsType"/>
        <field name="minValue" id="408" type="double" description="Lower edge of the first bin."/>
        <field name="maxValue" id="409" type="double" description="Upper edge of the last bin."/>
        <field name="nBins" id="410" type="int32" description="The number of entries in histogramCounts."/>
        <group name="histogramCounts" id="411" description="One entry per bin, all of one width.">
          <field name="binCount" id="412" type="uint32" description="Values in the bin."/>
        </group>
      </group>
    </group>
    <group name="dataSetMetaDataBytes" id="500" description="Opaque blobs about the batch.">
      <group name="metaDataBytes" id="501" description="One blob.">
        <field name="bytes" id="502" type="int8" description="One byte of it."/>
      </group>
    </group>
    <data name="sessionID" id="1200" type="text" description="The run."/>
    <data name="typeID" id="1201" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="1202" type="text" description="The process or thread within the run."/>
    <data name="dataSetMetaDataClassName" id="1300" type="text" description="The class of the blobs."/>
  </sbe:message>

  <sbe:message name="StorageMetaData" id="3" description="Tells a DL4J store which classes read a session's messages.">
    <field name="timeStamp" id="1" type="int64" description="Milliseconds since 1970."/>
    <group name="extraMetaDataBytes" id="2" description="An opaque blob.">
      <field name="bytes" id="3" type="int8" description="One byte of it."/>
    </group>
    <data name="sessionID" id="4" type="text" description="The run."/>
    <data name="typeID" id="5" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="6" type="text" description="The process or thread within the run."/>
    <data name="initTypeClass" id="7" type="text" description="The Java class of static info."/>
    <data name="updateTypeClass" id="8" type="text" description="The Java class of updates."/>
  </sbe:message>
</sbe:messageSchema>
