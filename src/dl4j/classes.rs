//! The Java classes that stand for DL4J's three messages.

use crate::report::{Kind, StorageMetadata};

/// Each kind, its `type` in a router's envelope, and its class since DL4J 1.0.0-beta7.
pub const CLASSES: [(Kind, &str, &str); 3] = [
    (Kind::Update, "Update", StorageMetadata::UPDATE_CLASS),
    (Kind::StaticInfo, "StaticInfo", StorageMetadata::INIT_CLASS),
    (Kind::StorageMetadata, "MetaData", "org.deeplearning4j.ui.model.storage.impl.SbeStorageMetaData"),
];

/// Compares class names without their packages, which differ between DL4J releases.
pub fn kind_of_class(class: &str) -> Option<Kind> {
    let is_same = |known: &str| known.rsplit('.').next() == class.rsplit('.').next();
    CLASSES.iter().find(|(.., known)| is_same(known)).map(|(kind, ..)| *kind)
}
