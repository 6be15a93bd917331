<?xml version="1.0" encoding="UTF-8"?>
<!--
  These bytes are stored for good. A later version may only add: messages, enum values, fields at
  the end of a block, and groups or data at the end of a message. A group cannot follow data, which
  is why Step has none. A message's block length must not be a multiple of 256, since raw framing
  skips zero bytes.

  Version 0 of this schema is format versions 1 and 2, and version 1 is format version 3.
  docs/schemas.md describes the rs: attributes, which steer the generated Rust.
-->
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" xmlns:rs="urn:statwire:rust"
                   package="statwire" id="21335" version="1" byteOrder="littleEndian"
                   description="Training statistics.">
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
    <composite name="smallGroup">
      <type name="blockLength" primitiveType="uint8"/>
      <type name="numInGroup" primitiveType="uint16"/>
    </composite>
    <composite name="text">
      <type name="length" primitiveType="uint32" maxValue="1073741824"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="UTF-8"/>
    </composite>

    <enum name="TensorRole" encodingType="uint8" description="The role of a tensor in training.">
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

    <!-- Which fields of a block are present. In a step NaN is a value, and so is the greatest count. -->
    <set name="StepPresence" encodingType="uint8">
      <choice name="score">0</choice>
      <choice name="epoch">1</choice>
      <choice name="deltaTimeMs">2</choice>
      <choice name="collectionMs">3</choice>
      <choice name="dataLoadingNs">4</choice>
      <choice name="classEnd">5</choice>
    </set>
    <set name="MemoryPresence" encodingType="uint8">
      <choice name="heapCurrent">0</choice>
      <choice name="heapMax">1</choice>
      <choice name="offHeapCurrent">2</choice>
      <choice name="offHeapMax">3</choice>
    </set>
    <set name="PerformancePresence" encodingType="uint8">
      <choice name="runtimeMs">0</choice>
      <choice name="examples">1</choice>
      <choice name="minibatches">2</choice>
      <choice name="examplesPerSecond">3</choice>
      <choice name="minibatchesPerSecond">4</choice>
    </set>
    <set name="DevicePresence" encodingType="uint8">
      <choice name="current">0</choice>
      <choice name="max">1</choice>
    </set>
    <set name="TensorPresence" encodingType="uint16">
      <choice name="count">0</choice>
      <choice name="mean">1</choice>
      <choice name="stdev">2</choice>
      <choice name="meanMagnitude">3</choice>
      <choice name="l2Norm">4</choice>
      <choice name="min">5</choice>
      <choice name="max">6</choice>
      <choice name="zeros">7</choice>
      <choice name="nan">8</choice>
      <choice name="infinite">9</choice>
    </set>
    <set name="ExtraPresence" encodingType="uint8">
      <choice name="histogramMin">0</choice>
      <choice name="histogramMax">1</choice>
      <choice name="f16Underflow">2</choice>
      <choice name="f16Overflow">3</choice>
    </set>
  </types>

  <!--
    Every group has entries of one size, so an entry is found by its index. An `End` is an offset into
    `counts`, `blobBytes` or `text`, and each part starts where the one before it ends. `text` holds the
    names of the tensors, scalars, learning rates and collectors, then the ids, then the class of the
    blobs. docs/wire-format.md has the rules.
  -->
  <sbe:message name="Step" id="8" sinceVersion="1" rs:type="StepFigures" rs:entry="The single figures of a training step."
               description="All that was measured in one training step.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The training step."/>
    <field name="writer" id="90" type="uint64" presence="optional" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <field name="present" id="3" type="StepPresence" rs:presence="true"/>
    <field name="score" id="4" type="double" description="The loss."/>
    <field name="epoch" id="5" type="uint32" description="The pass over the data."/>
    <field name="deltaTimeMs" id="6" type="int32" rs:metric="time.delta_time_ms" description="Milliseconds since the previous report."/>
    <field name="collectionMs" id="7" type="int32" rs:metric="time.collection_ms" description="Milliseconds spent on reducing tensors."/>
    <field name="dataLoadingNs" id="8" type="uint64" rs:metric="time.data_loading_ns" description="The mean time that a step waited for its data, since the previous report."/>
    <field name="sessionEnd" id="9" type="uint32" rs:skip="true"/>
    <field name="typeEnd" id="10" type="uint32" rs:skip="true"/>
    <field name="workerEnd" id="11" type="uint32" rs:skip="true"/>
    <field name="classEnd" id="12" type="uint32" rs:skip="true" description="Present if the step has metadata."/>
    <group name="memory" id="20" dimensionType="smallGroup" rs:skip="true" description="At most one entry."
           rs:type="HostMemory" rs:entry="The memory of a worker's process, in bytes." rs:family="memory">
      <field name="present" id="1" type="MemoryPresence" rs:presence="true"/>
      <field name="heapCurrent" id="2" type="int64" description="The heap in use. A recorder gives the resident memory."/>
      <field name="heapMax" id="3" type="int64" description="Its limit."/>
      <field name="offHeapCurrent" id="4" type="int64" description="A JVM's native memory in use."/>
      <field name="offHeapMax" id="5" type="int64" description="Its limit."/>
    </group>
    <group name="performance" id="21" dimensionType="smallGroup" rs:skip="true" description="At most one entry."
           rs:type="Progress" rs:entry="Totals since training began, and rates since the previous report.">
      <field name="present" id="1" type="PerformancePresence" rs:presence="true"/>
      <field name="runtimeMs" id="2" type="int64" rs:metric="time.runtime_ms" description="Milliseconds so far."/>
      <field name="examples" id="3" type="int64" rs:metric="throughput.examples" description="Examples so far."/>
      <field name="minibatches" id="4" type="int64" rs:metric="throughput.minibatches" description="Batches so far."/>
      <field name="examplesPerSecond" id="5" type="float" rs:metric="throughput.examples_per_second" description="Examples a second."/>
      <field name="minibatchesPerSecond" id="6" type="float" rs:metric="throughput.minibatches_per_second" description="Batches a second."/>
    </group>
    <group name="devices" id="22" dimensionType="smallGroup" rs:skip="true" rs:rare="true" description="By the device's number."
           rs:type="DeviceMemory" rs:entry="The memory of an accelerator, in bytes." rs:family="memory">
      <field name="present" id="1" type="DevicePresence" rs:presence="true"/>
      <field name="current" id="2" type="int64" rs:metric="device_current" description="What is in use."/>
      <field name="max" id="3" type="int64" rs:metric="device_max" description="The capacity."/>
    </group>
    <group name="norms" id="23" dimensionType="smallGroup" rs:skip="true" rs:rare="true" description="Empty, unless the tensors do not add up to the model's norm, as after a filter."
           rs:type="ModelNorm" rs:entry="The norm of all of a model's tensors of one role.">
      <field name="tensor" id="1" type="TensorRole" rs:default="parameters" rs:required="true" rs:names="metric" description="The role."/>
      <field name="l2Norm" id="2" type="double" description="The square root of the sum of the squares of their finite values. NaN if it is not known."/>
    </group>
    <group name="tensors" id="24" rs:skip="true" rs:rare="true"
           rs:type="TensorStats" rs:entry="The single figures of a tensor. All but the last two cover its finite values.">
      <field name="nameStart" id="1" type="uint32" rs:skip="true" description="The roles of one parameter share a name."/>
      <field name="nameEnd" id="2" type="uint32" rs:skip="true"/>
      <field name="binsEnd" id="3" type="uint32" rs:skip="true" description="The histogram: equally wide bins from min to max."/>
      <field name="positiveEnd" id="4" type="uint32" rs:skip="true" description="Entry i counts the values from 2^(firstExponent + i) up to twice that."/>
      <field name="negativeEnd" id="5" type="uint32" rs:skip="true" description="The same for the magnitudes of the negative values."/>
      <field name="firstExponent" id="6" type="int16" rs:skip="true"/>
      <field name="role" id="7" type="TensorRole" rs:default="parameters" rs:skip="true"/>
      <field name="present" id="8" type="TensorPresence" rs:presence="true"/>
      <field name="count" id="9" type="uint64" description="How many values are finite."/>
      <field name="mean" id="10" type="double" description="The arithmetic mean."/>
      <field name="stdev" id="11" type="double" description="The sample standard deviation."/>
      <field name="meanMagnitude" id="12" type="double" description="The mean of the absolute values."/>
      <field name="l2Norm" id="13" type="double" description="The square root of the sum of the squares."/>
      <field name="min" id="14" type="double" description="The least value."/>
      <field name="max" id="15" type="double" description="The greatest value."/>
      <field name="zeros" id="16" type="uint64" description="How many values are exactly zero."/>
      <field name="nan" id="17" type="uint64" rs:metric="-" description="How many values are NaN."/>
      <field name="infinite" id="18" type="uint64" rs:metric="-" description="How many values are infinite."/>
    </group>
    <group name="extras" id="25" rs:skip="true" rs:rare="true" description="Empty, or one entry for each tensor: what does not follow from its other figures.">
      <field name="present" id="1" type="ExtraPresence" rs:presence="true"/>
      <field name="histogramMin" id="2" type="double" description="The lower edge of a histogram that has a range of its own."/>
      <field name="histogramMax" id="3" type="double" description="Its upper edge."/>
      <field name="f16Underflow" id="4" type="double" description="The share of the values that would become zero in f16."/>
      <field name="f16Overflow" id="5" type="double" description="The share that would become infinite."/>
    </group>
    <group name="scalars" id="26" rs:skip="true" description="Figures that the trainer names.">
      <field name="nameEnd" id="1" type="uint32"/>
      <field name="value" id="2" type="double"/>
    </group>
    <group name="learningRates" id="27" rs:skip="true" rs:rare="true" description="By the parameter's name.">
      <field name="nameEnd" id="1" type="uint32"/>
      <field name="value" id="2" type="float"/>
    </group>
    <group name="collectors" id="28" dimensionType="smallGroup" rs:skip="true" rs:rare="true" description="Garbage collection since the previous report.">
      <field name="nameEnd" id="1" type="uint32"/>
      <field name="count" id="2" type="int32"/>
      <field name="timeMs" id="3" type="int32"/>
    </group>
    <group name="blobs" id="29" rs:skip="true" rs:rare="true" description="Opaque data about the batch.">
      <field name="end" id="1" type="uint32"/>
    </group>
    <!-- These four are plain lists, which never gain a field. -->
    <group name="counts" id="30" rs:skip="true" rs:rare="true" description="The low 32 bits of each count.">
      <field name="word" id="1" type="uint32"/>
    </group>
    <group name="highCounts" id="31" rs:skip="true" rs:rare="true" description="Empty, or the high 32 bits of each count.">
      <field name="word" id="1" type="uint32"/>
    </group>
    <group name="blobBytes" id="32" rs:skip="true" rs:rare="true">
      <field name="byte" id="1" type="uint8"/>
    </group>
    <group name="text" id="33" rs:skip="true" description="UTF-8.">
      <field name="byte" id="1" type="uint8"/>
    </group>
  </sbe:message>

  <sbe:message name="Metrics" id="1" rs:type="Metrics" description="In format versions 1 and 2, the figures of a step that its update has no room for. It comes just after that update.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The training step."/>
    <field name="epoch" id="3" type="uint32" presence="optional" description="The pass over the data."/>
    <field name="dataLoadingNs" id="4" type="uint64" presence="optional" rs:metric="time.data_loading_ns" description="The mean time that a step waited for its data, since the previous message."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <group name="scalars" id="10" description="Figures that the trainer names."
           rs:type="Scalar" rs:entry="A named figure, such as an accuracy." rs:family="scalar">
      <field name="value" id="11" type="double" rs:required="true" rs:metric="" description="The figure."/>
      <data name="name" id="12" type="text" rs:required="true" rs:names="row" description="What the trainer calls it, such as val/loss."/>
    </group>
    <group name="nonFinite" id="20" description="Tensors with values that their statistics leave out."
           rs:type="NonFinite" rs:entry="The values of one tensor that are not finite.">
      <field name="tensor" id="21" type="TensorRole" rs:default="parameters" rs:required="true" rs:names="metric" description="Which tensor of the parameter or layer."/>
      <field name="nan" id="22" type="uint64" description="How many values are NaN."/>
      <field name="infinite" id="23" type="uint64" description="How many values are infinite."/>
      <data name="name" id="24" type="text" rs:required="true" rs:names="row" description="The parameter or layer."/>
    </group>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="OpProfile" id="2" rs:type="OpProfile" rs:family="op" description="How long each op takes, since its profiler was last cleared.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The training step."/>
    <field name="dropped" id="3" type="uint64" description="How many runs of ops have been left out so far, because the profiler's limit was reached."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <group name="ops" id="10" description="In the order that they first ran."
           rs:type="OpTiming" rs:entry="The times of one op, in nanoseconds." rs:family="op">
      <field name="phase" id="11" type="Phase" presence="optional" rs:names="metric" description="Absent if runs of several phases are included."/>
      <field name="count" id="12" type="uint64" description="How often the op ran."/>
      <field name="meanNs" id="13" type="double" description="The mean time of a run."/>
      <field name="stdevNs" id="14" type="double" description="The sample standard deviation of the times."/>
      <field name="minNs" id="15" type="uint64" description="The shortest run."/>
      <field name="maxNs" id="16" type="uint64" description="The longest run."/>
      <field name="p50Ns" id="17" type="uint64" description="The median."/>
      <field name="p90Ns" id="18" type="uint64" description="The 90th percentile."/>
      <field name="p99Ns" id="19" type="uint64" description="The 99th percentile."/>
      <data name="name" id="20" type="text" rs:required="true" rs:names="row" description="The op's instance."/>
      <data name="description" id="21" type="text" description="The type, shapes and arguments of the op's first run."/>
    </group>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="LayerProfile" id="3" rs:type="LayerProfile" rs:family="layer" description="How long each layer takes since monitoring began, and what last passed through it.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The training step."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <group name="layers" id="10" description="One entry per monitored layer."
           rs:type="LayerTiming" rs:entry="The times of one layer, in nanoseconds per item." rs:family="layer">
      <field name="forwardBatches" id="11" type="uint64" description="The number of forward calls."/>
      <field name="forwardItems" id="12" type="uint64" description="The items in those calls."/>
      <field name="forwardMeanNs" id="13" type="double" presence="optional" description="Mean time per item."/>
      <field name="forwardMedianNs" id="14" type="double" presence="optional" description="Median time per item."/>
      <field name="backwardBatches" id="15" type="uint64" description="The number of backward calls."/>
      <field name="backwardItems" id="16" type="uint64" description="The items in those calls."/>
      <field name="backwardMeanNs" id="17" type="double" presence="optional" description="Mean time per item, without upstream layers."/>
      <field name="backwardMedianNs" id="18" type="double" presence="optional" description="Median time per item, without upstream layers."/>
      <data name="name" id="19" type="text" rs:required="true" rs:names="row" description="The layer."/>
    </group>
    <group name="signals" id="30" description="The latest outputs, gradients and weights."
           rs:type="Signal" rs:entry="The latest outputs, gradients or weights of a layer." rs:family="layer">
      <field name="tensor" id="31" type="TensorRole" rs:default="parameters" rs:required="true" rs:names="metric" description="Which tensor of the layer."/>
      <field name="count" id="32" type="uint64" description="Finite values, which all the statistics cover."/>
      <field name="nonFinite" id="33" type="uint64" description="Values that are NaN or infinite."/>
      <field name="zeros" id="34" type="uint64" description="Values of a magnitude below 1e-20."/>
      <field name="negative" id="35" type="uint64" description="Negative values among the rest."/>
      <field name="positive" id="36" type="uint64" description="Positive values among the rest."/>
      <field name="min" id="37" type="double" presence="optional" description="The least value."/>
      <field name="max" id="38" type="double" presence="optional" description="The greatest value."/>
      <field name="mean" id="39" type="double" presence="optional" description="The mean."/>
      <field name="stdev" id="40" type="double" presence="optional" description="The population standard deviation."/>
      <field name="meanExponent" id="41" type="double" presence="optional" description="The mean decimal logarithm of the magnitudes, without zeros."/>
      <field name="p50" id="42" type="double" presence="optional" description="The median."/>
      <field name="p75" id="43" type="double" presence="optional" description="The 75th percentile."/>
      <field name="p90" id="44" type="double" presence="optional" description="The 90th percentile."/>
      <data name="name" id="45" type="text" rs:required="true" rs:names="row" description="The layer."/>
    </group>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="TransferProfile" id="4" rs:type="TransferProfile" rs:family="transfer" description="Copies of memory, since their tracker was last cleared.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The training step."/>
    <field name="dropped" id="3" type="uint64" description="How many copies have been left out so far, because the tracker's limit was reached."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <group name="transfers" id="10" description="By device, then direction."
           rs:type="Transfers" rs:entry="The copies of one device in one direction." rs:family="transfer">
      <field name="device" id="11" type="uint32" rs:names="row" description="The device's number."/>
      <field name="direction" id="12" type="Direction" rs:default="host_to_device" rs:required="true" rs:names="metric" description="Where the copies went."/>
      <field name="count" id="13" type="uint64" description="The number of copies."/>
      <field name="bytes" id="14" type="uint64" description="Their total size."/>
      <field name="durationNs" id="15" type="uint64" description="Their total time."/>
    </group>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="RunStart" id="5" rs:type="RunStart" description="A recorder takes its first step, or is rewound.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The step at which the writer starts. A writer's further starts are rewinds."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <field name="epoch" id="3" type="uint32" presence="optional" sinceVersion="1" rs:metric="-" description="The epoch of that step. A start in a later epoch abandons nothing."/>
    <field name="notBeforeMs" id="4" type="int64" presence="optional" sinceVersion="1" rs:metric="-" description="A time after all that the log held of this run. The writer's messages are sorted no earlier, even if its clock is behind."/>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="RunEnd" id="6" rs:type="RunEnd" description="A worker has finished as it meant to.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The worker's last step."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="TensorDetails" id="7" rs:type="TensorDetails" description="In format version 2, the statistics of a step's tensors that its update has no room for. It comes just before that update.">
    <field name="timestampMs" id="1" type="int64" rs:metric="-" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" rs:metric="-" description="The training step."/>
    <field name="writer" id="90" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The random id of the recorder that wrote the message."/>
    <field name="sequence" id="91" type="uint64" presence="optional" sinceVersion="1" rs:metric="-" description="The message's number among those of its writer, from 0."/>
    <group name="norms" id="10" description="One entry for each role that the step has tensors of."
           rs:type="DetailNorm" rs:entry="The norm of all of a step's tensors of one role.">
      <field name="tensor" id="11" type="TensorRole" rs:default="parameters" rs:required="true" rs:names="metric" description="The role of the tensors that the norm covers."/>
      <field name="l2Norm" id="12" type="double" description="The square root of the sum of the squares of their finite values."/>
    </group>
    <group name="tensors" id="20" description="In the order of the update."
           rs:type="TensorDetail" rs:entry="Counts, range and norm of one tensor.">
      <field name="tensor" id="21" type="TensorRole" rs:default="parameters" rs:required="true" rs:names="metric" description="Which tensor of the parameter or layer."/>
      <field name="count" id="22" type="uint64" description="The finite values, which all its statistics cover."/>
      <field name="zeros" id="23" type="uint64" description="How many values are exactly zero."/>
      <field name="nan" id="24" type="uint64" rs:metric="-" description="The values that are NaN."/>
      <field name="infinite" id="25" type="uint64" rs:metric="-" description="The values that are infinite."/>
      <field name="l2Norm" id="26" type="double" presence="optional" description="The square root of the sum of the squares."/>
      <field name="min" id="27" type="double" presence="optional" description="The least value."/>
      <field name="max" id="28" type="double" presence="optional" description="The greatest value."/>
      <field name="f16Underflow" id="29" type="double" presence="optional" description="The share of the values that are not zero but below 2^-25, and so would become zero in f16."/>
      <field name="f16Overflow" id="30" type="double" presence="optional" description="The share of the values of 2^16 or more, which would become infinite in f16. It is a lower bound, since f16 overflows from 65,520 on."/>
      <field name="firstExponent" id="31" type="int16" rs:metric="-" description="The binary exponent at which both lists of counts start."/>
      <group name="positive" id="40" description="Entry i counts the values from 2^(first_exponent + i) up to twice that. Both lists are empty if exponents were not counted.">
        <field name="count" id="41" type="uint64"/>
      </group>
      <group name="negative" id="50" description="As positive, for the magnitudes of the negative values.">
        <field name="count" id="51" type="uint64"/>
      </group>
      <data name="name" id="60" type="text" rs:required="true" rs:names="row" description="The parameter or layer."/>
    </group>
    <data name="sessionID" id="100" type="text" rs:default="default" description="The run."/>
    <data name="typeID" id="101" type="text" rs:default="StatsListener" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" rs:default="0" description="The process or thread within the run."/>
  </sbe:message>

  <!-- These steer a connection, and are never stored. docs/logs-and-sockets.md has the exchange. -->
  <sbe:message name="Hello" id="100" description="A sender's first frame, which asks for acknowledgements.">
    <field name="revision" id="1" type="uint16" description="The revision of the exchange, which is 1."/>
  </sbe:message>
  <sbe:message name="Ack" id="101" description="The listener has dealt with the first frames after the Hello.">
    <field name="count" id="1" type="uint64" description="How many. Each is flushed to the log, unless a Refusal named it."/>
  </sbe:message>
  <sbe:message name="Refusal" id="102" description="The listener will never store a frame, and has dealt with all before it.">
    <field name="index" id="1" type="uint64" description="The frame, counted from 0 after the Hello."/>
    <data name="reason" id="2" type="text" description="Why, for people."/>
  </sbe:message>
  <sbe:message name="Removal" id="103" description="The listener's log was deleted or truncated, with confirmed messages of the sender's run.">
    <data name="path" id="1" type="text" description="The log, on the listener's machine."/>
  </sbe:message>
</sbe:messageSchema>
