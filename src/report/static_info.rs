//! What stays the same during a run: DL4J's `StaticInfo`.

use alloc::string::String;
use alloc::vec::Vec;

use super::owned::owned_message;
use super::{Encode, Origin, STATS_LISTENER};
use crate::messages::dl4j::static_info::{
    self as wire, hw_device_info_group as devices, model_param_names, sw_environment_info as environment,
};
use crate::messages::dl4j::types::InitFieldsPresent as Sections;
use crate::wire::__private::{set_each, set_option, set_text};
use crate::wire::{CountSink, DecodeError, EncodeError, EncodeErrorKind, Sink};

/// The software, hardware and model of a worker.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StaticInfo {
    /// Identifies the training run.
    pub session_id: String,
    /// The producer, normally [`STATS_LISTENER`].
    pub type_id: String,
    /// The process or thread within the run.
    pub worker_id: String,
    /// Milliseconds since 1970.
    pub timestamp_ms: i64,
    /// DL4J's UI needs this section for its system page.
    pub software: Option<Software>,
    /// The machine.
    pub hardware: Option<Hardware>,
    /// DL4J's UI needs this section for its overview.
    pub model: Option<Model>,
}

/// What a worker runs on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Software<T = String, E = Vec<(String, String)>> {
    /// The processor architecture.
    pub arch: T,
    /// The operating system.
    pub os: T,
    /// The name of the runtime, such as the JVM.
    pub runtime_name: T,
    /// The version of the runtime.
    pub runtime_version: T,
    /// The version of the runtime's specification.
    pub runtime_spec_version: T,
    /// The numerical back end.
    pub backend: T,
    /// The element type of the tensors.
    pub data_type: T,
    /// The host name.
    pub host: T,
    /// Identifies the process. A recorder gives its writer id.
    pub runtime_uid: T,
    /// Free-form settings, as keys and values.
    pub environment: E,
}

/// A worker's machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hardware<T = String, D = Vec<Device>> {
    /// The processors available.
    pub processors: u16,
    /// The limit of the heap, in bytes.
    pub heap_max: i64,
    /// The limit of native memory, in bytes.
    pub off_heap_max: i64,
    /// Identifies the machine.
    pub uid: T,
    /// The accelerators, at most 255.
    pub devices: D,
}

/// An accelerator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Device<T = String> {
    /// The size of the device's memory, in bytes.
    pub memory_max: i64,
    /// What the device is, such as its make and model.
    pub description: T,
}

/// The model being trained.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model<T = String, N = Vec<String>> {
    /// The model's Java class, or any name for its architecture.
    pub class: T,
    /// The model's configuration, as JSON text. statwire does not check it.
    pub config_json: T,
    /// The names of the model's trainable tensors.
    pub param_names: N,
    /// The number of layers.
    pub layer_count: i32,
    /// The number of trainable values.
    pub param_count: i64,
}

impl StaticInfo {
    /// Static info without software, hardware or model, and with the type id that DL4J's UI expects.
    pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {
        let (session_id, worker_id) = (session_id.into(), worker_id.into());
        Self { session_id, type_id: STATS_LISTENER.into(), worker_id, ..Self::default() }
    }
}

owned_message!(StaticInfo, StaticInfoView);

impl Encode for StaticInfo {
    fn encoded_len(&self) -> usize {
        // A run has one of these, so it is sized by a dry run. One that cannot be written takes no bytes.
        self.encode_to(CountSink::new()).unwrap_or(0)
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        let absent = (Software::default(), Hardware::default(), Model::default());
        let software = self.software.as_ref().unwrap_or(&absent.0);
        let hardware = self.hardware.as_ref().unwrap_or(&absent.1);
        let model = self.model.as_ref().unwrap_or(&absent.2);
        let device_count = u8::try_from(hardware.devices.len()).map_err(|_| {
            let kind = EncodeErrorKind::TooMany { count: hardware.devices.len(), limit: u8::MAX.into() };
            EncodeError::new(&devices::SPEC.element, kind)
        })?;
        let sections = Sections::default()
            .with(Sections::SOFTWARE, self.software.is_some())
            .with(Sections::HARDWARE, self.hardware.is_some())
            .with(Sections::MODEL, self.model.is_some());
        let block = wire::Block::new()
            .with_time(self.timestamp_ms)
            .with_fields_present(sections)
            .with_hw_jvm_processors(hardware.processors)
            .with_hw_num_devices(device_count)
            .with_hw_jvm_max_memory(hardware.heap_max)
            .with_hw_offheap_max_memory(hardware.off_heap_max)
            .with_model_num_layers(model.layer_count)
            .with_model_num_params(model.param_count);

        wire::encode(sink, block)
            .hw_device_info_group(|group| {
                for device in &hardware.devices {
                    let block = devices::Block::new().with_device_memory_max(device.memory_max);
                    group.push(block, |entry| entry.device_description(&device.description));
                }
            })
            .sw_environment_info(|group| {
                for (key, value) in &software.environment {
                    group.push(environment::Block::new(), |entry| entry.env_key(key).env_value(value));
                }
            })
            .model_param_names(|group| {
                for name in &model.param_names {
                    group.push(model_param_names::Block::new(), |entry| entry.model_param_names(name));
                }
            })
            .session_id(&self.session_id)
            .type_id(&self.type_id)
            .worker_id(&self.worker_id)
            .sw_arch(&software.arch)
            .sw_os_name(&software.os)
            .sw_jvm_name(&software.runtime_name)
            .sw_jvm_version(&software.runtime_version)
            .sw_jvm_spec_version(&software.runtime_spec_version)
            .sw_nd4j_backend_class(&software.backend)
            .sw_nd4j_data_type_name(&software.data_type)
            .sw_host_name(&software.host)
            .sw_jvm_uid(&software.runtime_uid)
            .hw_hardware_uid(&hardware.uid)
            .model_config_class_name(&model.class)
            .model_config_json(&model.config_json)
            .finish()
    }
}

/// A checked [`StaticInfo`], read in place.
#[derive(Clone, Copy, Debug)]
pub struct StaticInfoView<'a>(wire::View<'a>);

impl<'a> StaticInfoView<'a> {
    /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
    ///
    /// # Errors
    ///
    /// The bytes are not static info, or are cut short.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        wire::View::parse(bytes).map(Self)
    }

    /// The bytes of the message, without what followed it.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0.as_bytes()
    }

    /// Who wrote the message, and when.
    pub fn origin(&self) -> Origin<'a> {
        Origin::of(self.0.session_id(), self.0.type_id(), self.0.worker_id(), self.0.time())
    }

    /// The id of the recorder that wrote it. DL4J's layout has no field for that, so it stands in `runtime_uid`.
    #[cfg(feature = "analysis")]
    pub(crate) fn writer(&self) -> Option<u64> {
        self.software().filter(|it| it.runtime_name == env!("CARGO_PKG_NAME"))?.runtime_uid.parse().ok()
    }

    /// Whether DL4J itself has written it. Every JVM has `VM` in its name.
    #[cfg(feature = "analysis")]
    pub(crate) fn is_of_jvm(&self) -> bool {
        self.software().is_some_and(|it| it.runtime_name.contains("VM"))
    }

    /// What the worker runs on.
    pub fn software(
        &self,
    ) -> Option<Software<&'a str, impl ExactSizeIterator<Item = (&'a str, &'a str)> + Clone + use<'a>>> {
        let wire = &self.0;
        wire.fields_present().contains(Sections::SOFTWARE).then(|| Software {
            arch: wire.sw_arch(),
            os: wire.sw_os_name(),
            runtime_name: wire.sw_jvm_name(),
            runtime_version: wire.sw_jvm_version(),
            runtime_spec_version: wire.sw_jvm_spec_version(),
            backend: wire.sw_nd4j_backend_class(),
            data_type: wire.sw_nd4j_data_type_name(),
            host: wire.sw_host_name(),
            runtime_uid: wire.sw_jvm_uid(),
            environment: wire.sw_environment_info().iter().map(|entry| (entry.env_key(), entry.env_value())),
        })
    }

    /// The machine.
    pub fn hardware(
        &self,
    ) -> Option<Hardware<&'a str, impl ExactSizeIterator<Item = Device<&'a str>> + Clone + use<'a>>> {
        let wire = &self.0;
        let devices = wire.hw_device_info_group().iter();
        wire.fields_present().contains(Sections::HARDWARE).then(|| Hardware {
            processors: wire.hw_jvm_processors(),
            heap_max: wire.hw_jvm_max_memory(),
            off_heap_max: wire.hw_offheap_max_memory(),
            uid: wire.hw_hardware_uid(),
            devices: devices.map(|entry| Device {
                memory_max: entry.device_memory_max(),
                description: entry.device_description(),
            }),
        })
    }

    /// The model being trained.
    pub fn model(&self) -> Option<Model<&'a str, impl ExactSizeIterator<Item = &'a str> + Clone + use<'a>>> {
        let wire = &self.0;
        wire.fields_present().contains(Sections::MODEL).then(|| Model {
            class: wire.model_config_class_name(),
            config_json: wire.model_config_json(),
            param_names: wire.model_param_names().iter().map(|entry| entry.model_param_names()),
            layer_count: wire.model_num_layers(),
            param_count: wire.model_num_params(),
        })
    }

    /// Overwrites `info`, reusing its allocations.
    pub fn copy_into(&self, info: &mut StaticInfo) {
        info.set_origin(self.origin());
        set_option(&mut info.software, self.software(), |software, view| {
            set_text(&mut software.arch, view.arch);
            set_text(&mut software.os, view.os);
            set_text(&mut software.runtime_name, view.runtime_name);
            set_text(&mut software.runtime_version, view.runtime_version);
            set_text(&mut software.runtime_spec_version, view.runtime_spec_version);
            set_text(&mut software.backend, view.backend);
            set_text(&mut software.data_type, view.data_type);
            set_text(&mut software.host, view.host);
            set_text(&mut software.runtime_uid, view.runtime_uid);
            set_each(&mut software.environment, view.environment, |setting, (key, value)| {
                set_text(&mut setting.0, key);
                set_text(&mut setting.1, value);
            });
        });
        set_option(&mut info.hardware, self.hardware(), |hardware, view| {
            hardware.processors = view.processors;
            hardware.heap_max = view.heap_max;
            hardware.off_heap_max = view.off_heap_max;
            set_text(&mut hardware.uid, view.uid);
            set_each(&mut hardware.devices, view.devices, |device, view| {
                device.memory_max = view.memory_max;
                set_text(&mut device.description, view.description);
            });
        });
        set_option(&mut info.model, self.model(), |model, view| {
            set_text(&mut model.class, view.class);
            set_text(&mut model.config_json, view.config_json);
            set_each(&mut model.param_names, view.param_names, set_text);
            model.layer_count = view.layer_count;
            model.param_count = view.param_count;
        });
    }
}
