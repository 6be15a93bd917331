//! What the words in the name of a scalar say about it.

const LOSSES: [&str; 2] = ["loss", "losses"];
/// These outweigh the next, as in `accuracy_loss`.
const LOWER_IS_BETTER: [&str; 7] = ["loss", "losses", "err", "error", "mae", "mse", "rmse"];
const HIGHER_IS_BETTER: [&str; 27] = [
    "acc",
    "accuracies",
    "accuracy",
    "ap",
    "auc",
    "auroc",
    "bleu",
    "correlation",
    "dice",
    "f1",
    "f1score",
    "iou",
    "map",
    "match",
    "miou",
    "ndcg",
    "precision",
    "psnr",
    "r2",
    "recall",
    "return",
    "returns",
    "reward",
    "rewards",
    "rouge",
    "ssim",
    "top",
];
#[cfg(feature = "html")]
const VALIDATION: [&str; 6] = ["val", "valid", "validation", "eval", "test", "dev"];

/// Words end at punctuation and where a capital follows a small letter, so `valAcc` and `mAP@50` have theirs.
fn has_word(name: &str, words: &[&str]) -> bool {
    let is_known = |word: &str| {
        let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
        words.iter().any(|known| known.eq_ignore_ascii_case(word) || known.eq_ignore_ascii_case(stem))
    };
    name.split(|it: char| !it.is_ascii_alphanumeric()).any(|part| {
        let mut humps = part.as_bytes().chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
        is_known(part) || humps.any(|hump| str::from_utf8(hump).is_ok_and(is_known))
    })
}

/// A loss scale and the best loss so far are none.
pub fn is_loss(name: &str) -> bool {
    has_word(name, &LOSSES) && !has_word(name, &["scale", "best", "min"])
}

pub fn is_gradient_norm(name: &str) -> bool {
    has_word(name, &["gradnorm", "gnorm"])
        || (has_word(name, &["grad", "grads", "gradient", "gradients"]) && has_word(name, &["norm"]))
}

/// It is asked of every scalar of every step, so it looks only at the ends.
#[inline]
pub fn may_be_learning_rate(name: &str) -> bool {
    name.starts_with("lr") || name.ends_with("lr") || name.ends_with("ate")
}

pub fn is_learning_rate(name: &str) -> bool {
    may_be_learning_rate(name)
        && (has_word(name, &["lr"]) || (has_word(name, &["learning"]) && has_word(name, &["rate"])))
}

pub fn is_better_higher(name: &str) -> bool {
    has_word(name, &HIGHER_IS_BETTER) && !has_word(name, &LOWER_IS_BETTER)
}

/// A key that sorts the scalars which say most about a run first.
#[cfg(feature = "html")]
pub fn scalar_priority(name: &str) -> u8 {
    let is_timing = has_word(name, &["runtime", "second", "time", "flos"]);
    match () {
        () if is_timing => 6,
        () if has_word(name, &VALIDATION) => u8::from(!is_loss(name)),
        () if is_loss(name) => 2,
        () if is_better_higher(name) => 3,
        () if is_learning_rate(name) || is_gradient_norm(name) => 4,
        () => 5,
    }
}

/// The same for settings.
#[cfg(feature = "html")]
pub fn setting_priority(name: &str) -> u8 {
    match () {
        () if is_learning_rate(name) && !has_word(name, &["scheduler"]) => 0,
        () if has_word(name, &["batch"])
            && has_word(name, &["size"])
            && !has_word(name, &["eval", "find"]) =>
        {
            1
        }
        () if matches!(name, "optim" | "optimizer" | "optimiser" | "weight_decay" | "momentum" | "seed") => 2,
        () if has_word(name, &["epochs", "warmup", "dropout"]) => 3,
        () => 4,
    }
}

#[cfg(feature = "html")]
pub fn is_of_validation(name: &str) -> bool {
    has_word(name, &VALIDATION)
}

/// What a training figure and its validation twin have in common: `loss` for `train/loss` and `Loss/val`.
#[cfg(feature = "html")]
pub fn without_split(name: &str) -> String {
    let is_split = |word: &str| VALIDATION.contains(&word) || matches!(word, "train" | "training");
    Vec::from_iter(name.to_lowercase().split(['/', '_', '.', ' ']).filter(|word| !is_split(word))).join("/")
}
