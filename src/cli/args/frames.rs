//! The options that describe a feed's frames, and choose among its messages.

use crate::io::{FrameLayout, LengthType};
use clap::Args;

#[derive(Args)]
#[group(requires = "schema")]
pub struct FrameArgs {
    /// A frame's length: u16le, u16be, u32le or u32be, and where it is in the frame
    #[arg(help_heading = "Frames", long, value_name = "TYPE[@OFFSET]", value_parser = length)]
    length: Option<FrameLayout>,
    /// What to add to that length to get the bytes of the whole frame
    #[arg(
        help_heading = "Frames",
        long,
        value_name = "N",
        requires = "length",
        allow_negative_numbers = true
    )]
    length_adjust: Option<i32>,
    /// The bytes of a frame before its message
    #[arg(help_heading = "Frames", long, value_name = "N", requires = "length")]
    frame_header: Option<u16>,
    /// The bytes to skip once in each UDP datagram of a capture
    #[arg(help_heading = "Frames", long, value_name = "N")]
    pub packet_header: Option<usize>,
    /// Only what a capture has from or to this port; may be repeated
    #[arg(help_heading = "Frames", long, value_name = "N")]
    pub port: Vec<u16>,
    /// Only this type of message; may be repeated
    #[arg(help_heading = "Frames", long, value_name = "NAME")]
    pub message: Vec<String>,
}

impl FrameArgs {
    pub fn layout(&self) -> Option<FrameLayout> {
        let (adjustment, header_len) = (self.length_adjust.unwrap_or(0), self.frame_header.unwrap_or(0));
        Some(self.length?.with_adjustment(adjustment).with_header_len(header_len))
    }
}

fn length(text: &str) -> Result<FrameLayout, &'static str> {
    let (name, offset) = text.split_once('@').unwrap_or((text, "0"));
    let types = [LengthType::U16Le, LengthType::U16Be, LengthType::U32Le, LengthType::U32Be];
    let known = types.into_iter().find(|it| it.to_string() == name);
    let layout = FrameLayout::new(known.ok_or("the type is u16le, u16be, u32le or u32be")?);
    Ok(layout.with_length_offset(offset.parse().or(Err("the offset is a number from 0 to 65535"))?))
}
