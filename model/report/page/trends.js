// Figures against one axis. A `view` has that axis and the series to draw along it.

const drawable = (figure, value) => Number.isFinite(value) && (value > 0 || !FIGURES[figure].log);

// Along names, series stand side by side.
function seriesData(view, series, figure) {
  const shift = view.along.numeric ? 0 : (series.index - (view.series.length - 1) / 2) * 0.7 / view.series.length;
  return series.points
    .filter((point) => drawable(figure, point[figure]))
    .map((point) => ({ x: view.along.positions[point.at[view.along.index]] + shift, y: point[figure], point }));
}

function seriesMarks(view, series, figure, style = {}) {
  const radius = view.scattered ? 2 : view.along.numeric ? 3 : 5.5;
  return {
    data: seriesData(view, series, figure), showLine: view.along.numeric && !view.scattered,
    borderColor: series.colour, backgroundColor: series.colour, borderWidth: 2, pointRadius: radius, ...style,
  };
}

const guide = (data, style) =>
  ({ data, showLine: true, pointRadius: 0, pointHitRadius: 0, borderWidth: 1.5, pointStyle: "line", ...style });

// Series with the same operands share one floor. Below a lone floor the chart is shaded.
function floorMarks(view) {
  if (!view.along.numeric || view.scattered) {
    const style = { pointStyle: "line", pointRadius: 11, borderColor: INK, order: -1 };
    return view.series.map((series) => seriesMarks(view, series, "quantization_error", style));
  }
  const floors = groupBy(view.series, (series) => [...new Set(series.points.map((point) => point.quantization_error))].join());
  const lone = { borderColor: INK, fill: "start", backgroundColor: "#1c24300a" };
  return floors.map(([series], i) => guide(seriesData(view, series, "quantization_error"), {
    borderColor: series.colour, borderDash: [7, 4], order: -1, note: i === 0 ? "quantisation floor" : undefined,
    ...(floors.length === 1 ? lone : {}),
  }));
}

function errorChart(view) {
  const hidden = view.points.filter((point) => !drawable("rel_error", point.rel_error)).length;
  const parent = card("error", "Error", "Relative to the float64 product, in the Frobenius norm. " +
    "The quantisation floor is the error of the operands' formats alone, which no accumulator removes." +
    (hidden ? ` Not drawn: ${hidden} with an error that is zero or not finite.` : ""), true);
  const lines = view.along.numeric && !view.scattered;
  const total = (series) => seriesMarks(view, series, "rel_error", lines
    ? { pointRadius: 0, borderWidth: 7, borderColor: `${series.colour}50`, order: 1 } : { label: series.name });
  const accumulation = (series) => {
    const marks = seriesMarks(view, series, "accumulation_error", lines ? { label: series.name } : { backgroundColor: "#fff" });
    if (!lines || view.along.index !== report.along || view.series.length > 4) return marks;
    for (const datum of marks.data.filter(({ point }) => point.narrowest)) {
      datum.note = `${view.along.labels[datum.point.at[report.along]]} bits suffice`;
    }
    return { ...marks, pointRadius: ({ raw }) => (raw?.note ? 6.5 : 3) };
  };
  const key = (label, style) => ({ label, data: [], borderColor: GREY, backgroundColor: GREY, borderWidth: 2, ...style });
  const x = axisScale(view.along);
  const datasets = [
    ...view.series.map(total),
    ...view.series.map(accumulation),
    ...floorMarks(view),
    key("accumulation error", lines ? {} : { backgroundColor: "#fff" }),
    key("total error", lines ? { pointStyle: "line", borderWidth: 7, borderColor: `${GREY}70` } : {}),
    key("quantisation floor", { pointStyle: "line", borderColor: INK }),
  ];
  if (report.max_error > 0) {
    const ends = [x.min, x.max].map((position) => ({ x: position, y: report.max_error }));
    datasets.push(guide(ends, { borderColor: "#c8404a", note: "error budget" }));
  }
  const values = datasets.flatMap((dataset) => dataset.data.map((datum) => datum.y));
  plot(parent, "scatter", datasets, { scales: { x, y: logScale("relative error", values) } });
}

function trendChart(view, figure, title, caption) {
  if (!has(figure)) return;
  const bars = !view.along.numeric && !view.scattered;
  const barStyle = { grouped: false, borderWidth: 0, barPercentage: 0.8 / view.series.length, maxBarThickness: 70 };
  const datasets = view.series.map((series) =>
    seriesMarks(view, series, figure, { label: series.name, ...(bars ? barStyle : {}) }));
  const values = view.points.map((point) => point[figure]).filter(Number.isFinite);
  const [low, high] = extent(values);
  const { title: text } = FIGURES[figure];
  const y = high > 30 * low && low > 0 ? logScale(text, values, tickText) : linearScale(text, { beginAtZero: true, grace: "5%" });
  plot(card(figure, title, caption), bars ? "bar" : "scatter", datasets, { scales: { x: axisScale(view.along), y } });
}

const STATES = {
  busy: ["#2a9d6f", "computing"],
  fill: ["#9fd3b8", "fill and drain"],
  hazard: ["#e8c547", "waiting for a sum"],
  promotion: ["#e07b1a", "promotion"],
  scale: ["#8a6240", "scale unit"],
  dram: ["#1f6fb5", "DRAM"],
  scratchpad: ["#7fb8e0", "scratchpad"],
  spill: ["#c8404a", "accumulator spills"],
  writeback: ["#8561b5", "write-back"],
  buffer: ["#d06aae", "no free buffer"],
  idle: ["#cfd4dc", "idle"],
};
const MOST_BARS = 48;

function stallChart(view) {
  const shown = view.points.slice(0, MOST_BARS);
  const parent = card("stalls", "Where the cycles go", "The arrays' cycles by cause, averaged over the arrays." +
    (shown.length < view.points.length ? ` The first ${MOST_BARS} of ${view.points.length} points.` : ""), true);
  const datasets = report.states.map((state, s) => {
    const [colour, label] = STATES[state];
    const data = shown.map((point, x) => {
      const cycles = point.states[s] * point.cycles;
      return { x, y: cycles, point, details: [`${label}: ${number(Math.round(cycles))} cycles, ${(100 * point.states[s]).toFixed(1)}%`] };
    });
    return { label, data, backgroundColor: colour, maxBarThickness: 70, barPercentage: 0.95 };
  });
  const labels = shown.map((point) => view.along.labels[point.at[view.along.index]]);
  const x = axisScale({ ...view.along, numeric: false, labels, positions: shown.map((_, i) => i) });
  const scales = { x: { ...x, stacked: true }, y: linearScale("cycles", { stacked: true }) };
  if (view.series.length > 1) scales.series = seriesScale(view, shown, x);
  plot(parent, "bar", datasets.filter(({ data }) => data.some(({ y }) => y > 0)), { scales, height: 360 });
}

// Names each series above its run of bars.
function seriesScale(view, shown, x) {
  const names = new Map();
  let first = 0;
  for (const series of view.series) {
    const count = Math.min(series.points.length, shown.length - first);
    if (count > 0) names.set(first + (count - 1) / 2, series.name);
    first += count;
  }
  return {
    type: "linear", axis: "x", position: "top", offset: false, min: x.min, max: x.max, grid: { display: false },
    ticks: { callback: (position) => names.get(position), color: INK, autoSkip: false },
    afterBuildTicks: (scale) => { scale.ticks = [...names.keys()].map((value) => ({ value })); },
  };
}
