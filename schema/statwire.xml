<?xml version="1.0" encoding="UTF-8"?>
<!--
  These bytes are stored for good. A later version may only add: messages, enum values, fields at
  the end of a block, and data at the end of a message. A group cannot follow data, so a new list
  needs a new message. A message's block length must not be a multiple of 256, since raw framing
  skips zero bytes.
-->
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="statwire" id="21335" version="0" byteOrder="littleEndian"
                   description="Training statistics that Deeplearning4j's messages have no room for.">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
    <composite name="groupSizeEncoding">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="numInGroup" primitiveType="uint32"/>
    </composite>
    <composite name="text">
      <type name="length" primitiveType="uint32" maxValue="1073741824"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="UTF-8"/>
    </composite>

    <enum name="Tensor" encodingType="uint8" description="The role of a tensor in training.">
      <validValue name="parameters" description="A parameter's values.">0</validValue>
      <validValue name="gradients" description="Gradients, before the optimiser.">1</validValue>
      <validValue name="updates" description="The step that the optimiser made of them.">2</validValue>
      <validValue name="activations" description="A layer's output.">3</validValue>
    </enum>
    <enum name="Phase" encodingType="uint8" description="What a pass over the model is for.">
      <validValue name="training" description="Training.">0</validValue>
      <validValue name="validation" description="Validation during training.">1</validValue>
      <validValue name="inference" description="Inference.">2</validValue>
      <validValue name="evaluation" description="Evaluation.">3</validValue>
    </enum>
    <enum name="Direction" encodingType="uint8" description="Where a copy goes.">
      <validValue name="host_to_device" description="An upload.">0</validValue>
      <validValue name="device_to_device" description="Within or between devices.">1</validValue>
      <validValue name="device_to_host" description="A download.">2</validValue>
      <validValue name="host_to_host" description="Within main memory.">3</validValue>
    </enum>
  </types>

  <sbe:message name="Metrics" id="1" description="Further figures of one training step.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <field name="epoch" id="3" type="uint32" presence="optional" description="The pass over the data."/>
    <field name="dataLoadingNs" id="4" type="uint64" presence="optional" description="Mean time that a step waited for its data, since the previous message."/>
    <group name="scalars" id="10" description="Figures that the trainer names.">
      <field name="value" id="11" type="double" description="The figure."/>
      <data name="name" id="12" type="text" description="Its name."/>
    </group>
    <group name="nonFinite" id="20" description="Tensors with values that their statistics leave out.">
      <field name="tensor" id="21" type="Tensor"/>
      <field name="nan" id="22" type="uint64" description="Values that are NaN."/>
      <field name="infinite" id="23" type="uint64" description="Values that are infinite."/>
      <data name="name" id="24" type="text" description="The parameter or layer."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="OpProfile" id="2" description="How long each op takes, since its profiler was last cleared.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <field name="dropped" id="3" type="uint64" description="Runs of ops beyond the profiler's limit so far, which no profile has."/>
    <group name="ops" id="10" description="In the order that they first ran.">
      <field name="phase" id="11" type="Phase" presence="optional" description="Null if runs of several phases are included."/>
      <field name="count" id="12" type="uint64" description="Runs."/>
      <field name="meanNs" id="13" type="double" description="Their mean time."/>
      <field name="stdevNs" id="14" type="double" description="Its sample standard deviation."/>
      <field name="minNs" id="15" type="uint64" description="The shortest."/>
      <field name="maxNs" id="16" type="uint64" description="The longest."/>
      <field name="p50Ns" id="17" type="uint64" description="The median."/>
      <field name="p90Ns" id="18" type="uint64" description="The 90th percentile."/>
      <field name="p99Ns" id="19" type="uint64" description="The 99th percentile."/>
      <data name="name" id="20" type="text" description="The op's instance."/>
      <data name="description" id="21" type="text" description="Its first run: type, shapes and arguments."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="LayerProfile" id="3" description="How long each layer takes since monitoring began, and what last passed through it.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <group name="layers" id="10" description="One entry per monitored layer.">
      <field name="forwardBatches" id="11" type="uint64" description="Forward calls."/>
      <field name="forwardItems" id="12" type="uint64" description="Items in them."/>
      <field name="forwardMeanNs" id="13" type="double" presence="optional" description="Mean time per item."/>
      <field name="forwardMedianNs" id="14" type="double" presence="optional" description="Median time per item."/>
      <field name="backwardBatches" id="15" type="uint64" description="Backward calls."/>
      <field name="backwardItems" id="16" type="uint64" description="Items in them."/>
      <field name="backwardMeanNs" id="17" type="double" presence="optional" description="Mean time per item, without upstream layers."/>
      <field name="backwardMedianNs" id="18" type="double" presence="optional" description="Median time per item, without upstream layers."/>
      <data name="name" id="19" type="text" description="The layer."/>
    </group>
    <group name="signals" id="30" description="The latest outputs, gradients or weights of a layer.">
      <field name="tensor" id="31" type="Tensor"/>
      <field name="count" id="32" type="uint64" description="Finite values, which all the statistics cover."/>
      <field name="nonFinite" id="33" type="uint64" description="Other values."/>
      <field name="zeros" id="34" type="uint64" description="Values of a magnitude below 1e-20."/>
      <field name="negative" id="35" type="uint64" description="Negative values among the rest."/>
      <field name="positive" id="36" type="uint64" description="Positive values among the rest."/>
      <field name="min" id="37" type="double" presence="optional" description="The least."/>
      <field name="max" id="38" type="double" presence="optional" description="The greatest."/>
      <field name="mean" id="39" type="double" presence="optional" description="The mean."/>
      <field name="stdev" id="40" type="double" presence="optional" description="The population standard deviation."/>
      <field name="meanExponent" id="41" type="double" presence="optional" description="The mean decimal logarithm of the magnitudes, without zeros."/>
      <field name="p50" id="42" type="double" presence="optional" description="The median."/>
      <field name="p75" id="43" type="double" presence="optional" description="The 75th percentile."/>
      <field name="p90" id="44" type="double" presence="optional" description="The 90th percentile."/>
      <data name="name" id="45" type="text" description="The layer."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="TransferProfile" id="4" description="Copies of memory, since their tracker was last cleared.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <field name="dropped" id="3" type="uint64" description="Copies beyond the tracker's limit so far, which no profile has."/>
    <group name="transfers" id="10" description="By device, then direction.">
      <field name="device" id="11" type="uint32" description="The device's number."/>
      <field name="direction" id="12" type="Direction"/>
      <field name="count" id="13" type="uint64" description="Copies."/>
      <field name="bytes" id="14" type="uint64" description="Their total size."/>
      <field name="durationNs" id="15" type="uint64" description="Their total time."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>
</sbe:messageSchema>
