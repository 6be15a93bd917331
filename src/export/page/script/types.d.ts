// What `view.rs`, `table.rs`, `plots.rs` and `layers.rs` write, and what the scripts share.

type Span = [number, number];
type Pen = CanvasRenderingContext2D;

interface Plots {
  charts: Chart[];
  models: Model[];
}

interface Data extends Plots {
  title: string;
  notes: string[];
  findings: Finding[];
  no_findings: string;
  table: { heading: string; columns: string[]; rows: RunRow[] };
  workers: RunWorker[];
  live: [version: number, generation: number] | null;
}

interface Finding {
  headline: string;
  label: string;
  summary: string;
  advice: string;
  related: string[];
  worker: number;
  position: number;
  what: string;
  kind: string;
  name: string | null;
}

type Cell = [text: string, value: number | null, step: number | null] | null;

interface RunRow {
  id: string;
  label: string;
  has_failed: boolean;
  cells: Cell[];
  settings: [string, string][];
}

interface RunWorker {
  number: number;
  id: string;
  run: string;
  label: string;
  has_tensors: boolean;
}

interface Chart {
  key: string;
  title: string;
  unit: string;
  lines: Series[];
}

interface Series {
  worker: number;
  name: string;
  is_validation: boolean;
  points: string;
  means: string;
}

type Column = [firstPosition: number, lastPosition: number, firstIteration: number, lastIteration: number];

interface Model {
  worker: number;
  columns: Column[];
  /** Those of the distributions. */
  coarse: Column[];
  parameters: TensorRow[];
  layers: TensorRow[];
}

interface TensorRow {
  name: string;
  layer: string;
  cells: string;
  spreads: string[];
}

/** The third figure is the iteration of a point, and the count of a mean. */
type Point = [position: number, value: number, third: number];

interface Line {
  worker: RunWorker;
  series: Series;
  points: Point[];
  smoothed: Point[];
}

interface Axis {
  (value: number): number;
  inverse(pixel: number): number;
  label(tick: number): string;
  ticks: number[];
}

/** Something that the pointer or the keyboard can rest on. */
interface Spot {
  x: number;
  y: number;
  text: string;
  choose?(): void;
}

/** A drawn chart. Its spots lie in rows, such as lines or tensors. */
interface Painted {
  x: Axis;
  span: Span;
  rows: number;
  length(row: number): number;
  spot(row: number, index: number): Spot;
  find(x: number, y: number): [row: number, index: number] | null;
}

type Painter = (pen: Pen, width: number, height: number) => Painted;
