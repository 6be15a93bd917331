<?xml version="1.0" encoding="UTF-8"?>
<!--
  These bytes are stored for good. A later version may only add: messages, enum values, fields at
  the end of a block, and data at the end of a message. A group cannot follow data, so a new list
  needs a new message. A message's block length must not be a multiple of 256, since raw framing
  skips zero bytes.

  The build script makes the public types, their JSON and the exports from this file alone. Other
  tools ignore the attributes that steer it:

    rs:type, rs:entry  the Rust name and the description of a group's entry
    rs:required        JSON input has to give the field, as it has to give every `name`
    rs:family          the first word of the metrics in exports
    rs:names           "row": the field names the row's figures, as `name` does
                       "metric": the enum's value is the next word of their metrics
    rs:metric          the last words of the field's metric, in place of its name; "-" for none
-->
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" xmlns:rs="urn:statwire:rust"
                   package="statwire" id="21335" version="0" byteOrder="littleEndian"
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
    <field name="dataLoadingNs" id="4" type="uint64" presence="optional" rs:metric="time.data_loading_ns" description="The mean time that a step waited for its data, since the previous message."/>
    <group name="scalars" id="10" description="Figures that the trainer names."
           rs:type="Scalar" rs:entry="A named figure, such as an accuracy." rs:family="scalar">
      <field name="value" id="11" type="double" rs:required="true" rs:metric="" description="The figure."/>
      <data name="name" id="12" type="text" description="What the trainer calls it, such as val/loss."/>
    </group>
    <group name="nonFinite" id="20" description="Tensors with values that their statistics leave out."
           rs:type="NonFinite" rs:entry="The values of one tensor that are not finite.">
      <field name="tensor" id="21" type="Tensor" rs:required="true" rs:names="metric" description="Which tensor of the parameter or layer."/>
      <field name="nan" id="22" type="uint64" description="How many values are NaN."/>
      <field name="infinite" id="23" type="uint64" description="How many values are infinite."/>
      <data name="name" id="24" type="text" description="The parameter or layer."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="OpProfile" id="2" rs:family="op" description="How long each op takes, since its profiler was last cleared.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <field name="dropped" id="3" type="uint64" description="How many runs of ops have been left out so far, because the profiler's limit was reached."/>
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
      <data name="name" id="20" type="text" description="The op's instance."/>
      <data name="description" id="21" type="text" description="The type, shapes and arguments of the op's first run."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="LayerProfile" id="3" rs:family="layer" description="How long each layer takes since monitoring began, and what last passed through it.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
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
      <data name="name" id="19" type="text" description="The layer."/>
    </group>
    <group name="signals" id="30" description="The latest outputs, gradients and weights."
           rs:type="Signal" rs:entry="The latest outputs, gradients or weights of a layer." rs:family="layer">
      <field name="tensor" id="31" type="Tensor" rs:required="true" rs:names="metric" description="Which tensor of the layer."/>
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
      <data name="name" id="45" type="text" description="The layer."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="TransferProfile" id="4" rs:family="transfer" description="Copies of memory, since their tracker was last cleared.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <field name="dropped" id="3" type="uint64" description="How many copies have been left out so far, because the tracker's limit was reached."/>
    <group name="transfers" id="10" description="By device, then direction."
           rs:type="Transfers" rs:entry="The copies of one device in one direction." rs:family="transfer">
      <field name="device" id="11" type="uint32" rs:names="row" description="The device's number."/>
      <field name="direction" id="12" type="Direction" rs:required="true" rs:names="metric" description="Where the copies went."/>
      <field name="count" id="13" type="uint64" description="The number of copies."/>
      <field name="bytes" id="14" type="uint64" description="Their total size."/>
      <field name="durationNs" id="15" type="uint64" description="Their total time."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="RunStart" id="5" description="A worker takes its first step, or goes back to an earlier one.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The step at which the worker starts. Its earlier records of this and later steps are abandoned."/>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="RunEnd" id="6" description="A worker has finished as it meant to.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The worker's last step."/>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
  </sbe:message>

  <sbe:message name="TensorDetails" id="7" description="The statistics of a step's tensors that its update has no room for. It comes just before that update.">
    <field name="timestampMs" id="1" type="int64" description="Milliseconds since 1970."/>
    <field name="iteration" id="2" type="int64" description="The training step."/>
    <group name="norms" id="10" description="One entry for each role that the step has tensors of."
           rs:type="ModelNorm" rs:entry="The norm of all of a step's tensors of one role.">
      <field name="tensor" id="11" type="Tensor" rs:required="true" rs:names="metric" description="The role of the tensors that the norm covers."/>
      <field name="l2Norm" id="12" type="double" description="The square root of the sum of the squares of their finite values."/>
    </group>
    <group name="tensors" id="20" description="In the order of the update."
           rs:type="TensorDetail" rs:entry="Counts, range and norm of one tensor.">
      <field name="tensor" id="21" type="Tensor" rs:required="true" rs:names="metric" description="Which tensor of the parameter or layer."/>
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
      <data name="name" id="60" type="text" description="The parameter or layer."/>
    </group>
    <data name="sessionID" id="100" type="text" description="The run."/>
    <data name="typeID" id="101" type="text" description="The producer, normally StatsListener."/>
    <data name="workerID" id="102" type="text" description="The process or thread within the run."/>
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
</sbe:messageSchema>
