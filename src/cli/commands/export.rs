//! `statwire export`.

use std::io::Write;

use crate::analysis::Scanned;
use crate::export::{CsvExporter, CsvOptions, Page, ParquetExporter, Tags, TensorBoardExporter};
use crate::io::Frame;
use anyhow::{Result, ensure};

use crate::cli::args::{Export, ExportFormat};
use crate::cli::output::{Output, outputs};
use crate::cli::paths::is_standard;
use crate::cli::source::{Consumer, Health, OpenInputs, Reading};
use crate::cli::terminal::{counted, say, warn};

pub fn run(args: &Export, limit: usize) -> Result<Health> {
    let source = OpenInputs::open(&args.source, limit, Reading::history(args.follow))?.writing(&args.output);
    let tags = Tags::matching(&args.tag);
    let health = match args.to {
        ExportFormat::Html => html(args, source, tags.clone()),
        ExportFormat::Csv => csv(args, source, tags.clone()),
        ExportFormat::Tensorboard => tensorboard(args, source, tags.clone()),
        ExportFormat::Parquet => parquet(args, source, tags.clone()),
    }?;
    let what = if matches!(args.to, ExportFormat::Parquet) { "row of `scalars`" } else { "value" };
    tags.warnings().iter().for_each(|it| warn(it.replacen("value", what, 1)));
    Ok(health)
}

fn html(args: &Export, mut source: OpenInputs, tags: Tags) -> Result<Health> {
    let mut output = Output::create(&args.output, &source.paths(), args.force)?;
    let page = Page::default().with_tags(tags).with_ranking(args.ranking.build(&[]));
    let html = source.sum_up(|scan, observer| page.render(scan, observer))?;
    output.write_all(html.as_bytes())?;
    output.finish().map(|()| source.conclude())
}

fn csv(args: &Export, mut source: OpenInputs, tags: Tags) -> Result<Health> {
    let mut output = Output::create(&args.output, &source.paths(), args.force)?;
    if args.follow {
        output.finish()?;
    }
    if is_standard(&args.output) {
        source = source.printing_results();
    }
    let options = CsvOptions::default()
        .with_tags(tags)
        .with_histograms(args.histograms)
        .with_escape_formulas(!args.no_escape)
        .with_escape_controls(!args.no_escape || output.is_terminal());
    let health = source.feed(&mut CsvExporter::new(&mut output, options)?)?;
    output.finish().map(|()| health)
}

fn tensorboard(args: &Export, mut source: OpenInputs, tags: Tags) -> Result<Health> {
    let name = args.output.display();
    let is_empty = args.output.read_dir().map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        is_empty || args.force,
        "{name} is not empty; --force exports into it, and replaces runs of the same name"
    );
    let mut exporter =
        TensorBoardExporter::create(&args.output, outputs(&source.paths(), true))?.with_tags(tags);
    let health = source.feed(&mut exporter)?;
    if exporter.moved_values() > 0 {
        warn(format_args!(
            "moved {} to later steps, since a counter went back and TensorBoard would hide what came before",
            counted(exporter.moved_values(), "value")
        ));
    }
    if exporter.skipped_histograms() > 0 {
        warn(format_args!(
            "left out {} without bins or a finite range",
            counted(exporter.skipped_histograms(), "histogram")
        ));
    }
    if exporter.overflowed_scalars() > 0 {
        warn(format_args!(
            "{} became infinite, since TensorBoard keeps f32",
            counted(exporter.overflowed_scalars(), "finite value")
        ));
    }
    say(format_args!("wrote {} to {name}", counted(exporter.run_count() as u64, "run")));
    Ok(health)
}

fn parquet(args: &Export, mut source: OpenInputs, tags: Tags) -> Result<Health> {
    let mut exporter =
        ParquetExporter::create(&args.output, outputs(&source.paths(), args.force))?.with_tags(tags);
    let health = source.feed(&mut exporter)?;
    exporter.finish()?;
    Ok(health)
}

impl Consumer for ParquetExporter {
    fn found(&mut self, scanned: &Scanned<'_>) -> Result<()> {
        Ok(self.write_from(scanned.input, &scanned.found)?)
    }
}

impl<W: Write> Consumer for CsvExporter<W> {
    fn message(&mut self, frame: &Frame<'_>) -> Result<()> {
        Ok(self.write(&frame.view)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(CsvExporter::flush(self)?)
    }
}

impl Consumer for TensorBoardExporter {
    fn found(&mut self, scanned: &Scanned<'_>) -> Result<()> {
        Ok(self.write(&scanned.found)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(TensorBoardExporter::flush(self)?)
    }
}
