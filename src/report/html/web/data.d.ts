// SPDX-License-Identifier: Apache-2.0
// What the C++ beside this folder puts into a page. Keys are as in the JSON of the same command.

type Child = Node | string | null | false;
interface Warning {
  code: string;
  message: string;
}
interface Efficiency {
  load_balance: number;
  communication: number;
  parallel: number;
}

interface Advice {
  code: string;
  subject: string;
  id: number;
  place: string;
  saves_s: number;
  evidence: string;
  change: string;
  gain: string;
}

interface Durations {
  p99_s: number;
  from_s: number;
  to_s: number;
  calls: number[];
}

/** A kernel, copy, fence or MPI call. */
interface Call {
  kind: string;
  name: string;
  label: string | null;
  calls: number;
  unfinished: number;
  total_s: number;
  median_s: number;
  share: number;
  bytes?: number;
  device_s?: number;
  device_median_s?: number;
  device_share?: number;
  durations: Durations;
  sites: { place: string; total_s: number }[];
  /** Any other of `call_figures` that is not null. */
  [figure: string]: unknown;
}

interface UsedView {
  label: string;
  share: number;
  access: string;
  place: string;
}

/** Without debug information, `file` is a function and `line` is 0. */
interface SourceLine {
  file: string;
  line: number;
  text: string;
  share: number;
  cause: string;
  view: string | null;
}

/** A kernel's place, and its card's roofs. */
interface Roofline {
  operations_per_byte: number;
  operations_per_s: number;
  memory_bytes_per_s: number;
  double_operations_per_s: number;
  float_operations_per_s: number;
}

interface Explained {
  roofline: Roofline | null;
  name: string;
  about: string;
  limit: string;
  reason: string;
  change: string;
  gain: string;
  findings: [title: string, text: string][];
  views: UsedView[];
  lines: SourceLine[];
}

/** Parents come first. */
type FlameRow = [
  id: number,
  parent: number,
  name: string,
  kind: string,
  calls: number,
  host_s: number,
  device_s: number,
  cpu_s: number,
];

interface KokkosView {
  label: string;
  at_largest_peak_bytes: number;
  allocations: number;
  allocated_bytes: number;
  never_freed_bytes: number;
  needless_at_peak_bytes: number;
  setup_s: number;
}

interface Space {
  space: string;
  processes: number;
  largest_process: {
    peak_bytes: number;
    peak_at_s: number;
    period_s: number;
    series_bytes: number[];
  };
  allocations: number;
  view_count: number;
  views: KokkosView[];
}

interface Ranks {
  count: number;
  job: { number: number; count: number } | null;
  efficiency: Efficiency | null;
  columns: [first: number, last: number, host: string][];
  rows: {
    name: string;
    kind: string;
    mean: number;
    max: number;
    max_rank: number;
    cells: number[];
  }[];
  matrix: {
    size: number;
    step: number;
    cells: [from: number, to: number, bytes: number, messages: number][];
  };
}

interface Site {
  rank: number;
  name: string;
  kind: string | null;
  on_gpu?: boolean;
  total_s?: number;
  waiting_s?: number;
  share: number | null;
}

interface Timeline {
  subjects: [name: string, kind: string][];
  /** A row has five numbers for each block: the gap before it and its length in nanoseconds, its
   * subject, its calls, and the percentage that they fill. */
  processes: { name: string; tracks: { name: string; rows: number[][] }[] }[];
  calls: number;
  resolution_s: number;
  processes_left_out: number;
  tracks_left_out: number;
  critical_path: Site[];
  wait_causes: Site[];
}

interface Estimate {
  value: number;
  low: number;
  high: number;
}
interface Prediction {
  kind: string;
  name: string;
  share: number;
  speedups: { percent: number; known: boolean; gain: Estimate }[];
}
interface Causal {
  experiments: number;
  point: string | null;
  ranked_by_percent: number;
  obstacle: string;
  predictions: Prediction[];
}

interface Run {
  page: "run";
  command: string;
  platform: string;
  processor: string;
  started_unix_s: number | null;
  wall_s: number;
  caveats: string[];
  time: {
    threads: number;
    total_s: number;
    kernels_s: number;
    copies_s: number;
    fences_s: number;
    device_calls_s: number;
    mpi_s: number;
    outside_s: number;
  };
  gpu: {
    runtime: string;
    name: string;
    wall_s: number;
    busy_s: number;
    idle: { name: string; total_s: number }[];
  } | null;
  advice: Advice[];
  warnings: Warning[];
  call_count: number;
  calls: Call[];
  call_figures: Record<string, { title: string; unit: string; meaning: string }>;
  explained: Explained[];
  steps: string;
  flame: FlameRow[];
  memory: Space[];
  ranks: Ranks | null;
  timeline: Timeline | null;
  causal: Causal | null;
}

interface Change {
  name: string;
  kind: string;
  ratio: number | null;
  low: number | null;
  high: number | null;
  verdict: string;
  basis: string;
  judged: boolean;
  base_s: number | null;
  new_s: number | null;
  share: number;
}
interface CountChange {
  measure: string;
  unit: string;
  subject: string;
  base: number;
  new: number;
}
interface Side {
  source: string;
  executions: number;
}
interface Comparison {
  page: "diff";
  base: Side;
  new: Side;
  interleaved: boolean;
  history: boolean;
  changes: Change[];
  counts: CountChange[];
  gate: { fail_over: number | null; outcome: string } | null;
  sentences: string[];
  warnings: Warning[];
}

interface Chart {
  name: string;
  kind: string;
  is_thinned: boolean;
  entries: number[];
  /** The natural logarithm of each entry's seconds, times 1,000 */
  millilogs: number[];
  steps: { entry: number; ratio: number; finding: number }[];
}
interface HistoryPage {
  page: "history";
  /** This and `machine_of` are by entry */
  names: string[];
  machine_of: number[];
  machines: string[];
  findings: { headline: string; remarks: string[]; ratio: number; name: string }[];
  charts: Chart[];
  caveats: string[];
}

interface ScalingRun {
  run: string;
  ranks: number;
  threads: number;
  time_s: number;
  speedup: number;
  efficiency: number;
  pop: Efficiency | null;
  complete: boolean;
}
interface ScalingPart {
  kind: string;
  name: string;
  times_s: number[];
  efficiencies: (number | null)[];
  lost_s: number;
  stops_at: number | null;
}
interface Scaling {
  page: "scaling";
  scaling: string;
  runs: ScalingRun[];
  parts: ScalingPart[];
}
