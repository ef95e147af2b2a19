// Cards, selectors and the settings that every chart shares. Users' text enters only as text nodes.

const PALETTE = ["#1f6fb5", "#e07b1a", "#2a9d6f", "#c8404a", "#8561b5", "#8a6240", "#d06aae", "#3aa6c4"];
const INK = "#1c2430";
const GREY = "#7a8491";

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#4a5462";
Chart.defaults.borderColor = "#e8ebf0";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 13;
Chart.defaults.plugins.legend.labels.usePointStyle = true;
Chart.defaults.plugins.legend.labels.boxHeight = 7;

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function card(id, title, caption, wide = false) {
  const node = element("section", { id, class: wide ? "card wide" : "card" },
    element("h2", {}, title), element("p", { class: "caption" }, caption));
  document.getElementById("charts").append(node);
  return node;
}

// `choices` are [value, text] pairs.
function selector(label, choices, chosen, choose) {
  const select = element("select", {}, ...choices.map(([, text]) => element("option", {}, text)));
  select.selectedIndex = choices.findIndex(([value]) => value === chosen);
  select.addEventListener("change", () => choose(choices[select.selectedIndex][0]));
  return element("label", {}, label, select);
}

// The places that a chart's marks and lines cover, as small discs.
function inkedPlaces(metas, datasets) {
  return metas.flatMap(({ data: marks, index }) => marks.flatMap((mark, i) => {
    const next = datasets[index].showLine ? marks[i + 1] ?? mark : mark;
    const steps = Math.min(Math.ceil(Math.hypot(next.x - mark.x, next.y - mark.y) / 8), 200);
    const between = (_, step) =>
      ({ x: mark.x + (next.x - mark.x) * step / steps, y: mark.y + (next.y - mark.y) * step / steps, radius: 1 });
    const radius = mark.options.pointStyle === "line" ? 1 : mark.options.radius ?? 0;
    return [{ x: mark.x, y: mark.y, radius }, ...Array.from({ length: steps }, between)];
  }));
}

// Writes a dataset's `note` beside its last point, and a datum's own beside it, wherever there is
// least ink. A `minor` note is left out if no place is free.
const notesPlugin = {
  id: "notes",
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    const metas = chart.getSortedVisibleDatasetMetas();
    const notes = metas.flatMap(({ index, data: marks }) => {
      const { data, note, borderColor: colour } = chart.data.datasets[index];
      const own = data.map((datum, i) => ({ colour: INK, ...datum, mark: marks[i] }));
      return [...own, { note, colour, mark: marks.at(-1) }].filter((one) => one.note && one.mark);
    });
    if (notes.length === 0) return;
    const inked = inkedPlaces(metas, chart.data.datasets);
    const taken = [];
    const crowding = (box) =>
      (box.left < chartArea.left || box.right > chartArea.right || box.y - 6 < chartArea.top || box.y + 6 > chartArea.bottom ? 1e6 : 0) +
      1e3 * taken.filter((other) => Math.abs(other.y - box.y) < 14 && box.left < other.right + 3 && other.left < box.right + 3).length +
      inked.filter(({ x, y, radius }) => Math.abs(y - box.y) < radius + 6 && x + radius > box.left && x - radius < box.right).length;
    ctx.save();
    Object.assign(ctx, { textBaseline: "middle", strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    for (const { note, colour, mark, minor } of notes.sort((p, q) => Boolean(p.minor) - Boolean(q.minor))) {
      if (taken.some((other) => other.note === note && Math.hypot(other.mark.x - mark.x, other.mark.y - mark.y) < 20)) continue;
      ctx.font = `${minor ? "11px" : "bold 12px"} ${Chart.defaults.font.family}`;
      const { width } = ctx.measureText(note);
      const gap = mark.options.radius + 5;
      const boxes = [0, -gap - 6, gap + 6, -gap - 20, gap + 20].flatMap((down) =>
        [gap, -gap - width, ...(down ? [-width / 2] : [])].map((across) =>
          ({ left: mark.x + across, right: mark.x + across + width, y: mark.y + down })));
      const costs = (minor ? boxes.slice(0, 8) : boxes).map(crowding);
      const least = Math.min(...costs);
      if (least >= (minor ? 1 : 1e3)) continue;
      const box = boxes[costs.indexOf(least)];
      taken.push({ ...box, note, mark });
      ctx.fillStyle = colour;
      ctx.strokeText(note, box.left, box.y);
      ctx.fillText(note, box.left, box.y);
    }
    ctx.restore();
  },
};

const chipMarks = (data) => ({
  label: "real chips", data, order: -2, pointStyle: "rectRot", pointRadius: 9, pointHoverRadius: 9,
  borderWidth: 1.5, borderColor: INK, backgroundColor: "#fff0",
});

// A datum with a `point` gets that point's figures on hover. Datasets without a label stay out of
// the legend.
function plot(parent, type, datasets, options) {
  const canvas = element("canvas", { role: "img", "aria-label": parent.firstChild.textContent });
  const frame = element("div", { class: "plot" }, canvas);
  if (options.height) frame.style.height = `${options.height}px`;
  parent.append(frame);
  const tooltip = {
    displayColors: false,
    filter: (item, i) => item.raw.point !== undefined && i < 3,
    callbacks: {
      title: () => "",
      label: (item) => pointName(item.raw.point),
      afterLabel: (item) => (item.raw.details ?? pointDetails(item.raw.point)).map((line) => `  ${line}`),
    },
  };
  const legend = {
    position: "bottom",
    display: datasets.filter((dataset) => dataset.label).length > 1,
    labels: { filter: (item) => item.text, sort: (x, y) => x.datasetIndex - y.datasetIndex },
  };
  const interaction = { mode: "nearest", intersect: type === "bar" };
  return new Chart(canvas, {
    type,
    data: { datasets },
    options: { interaction, ...options, plugins: { tooltip, legend } },
    plugins: [notesPlugin],
  });
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const tickText = (value) => (value !== 0 && Math.abs(value) < 1e-5 ? value.toExponential(1) : compact.format(value));

const linearScale = (text, more = {}) =>
  ({ type: "linear", title: { display: true, text }, ticks: { callback: tickText, maxTicksLimit: 8 }, ...more });

// Ticks are powers of ten, with finer ones where the values span few decades.
function logScale(text, values, format = (value) => value.toExponential(0)) {
  const [low, high] = extent(values.filter((x) => x > 0 && Number.isFinite(x)));
  if (low > high) return linearScale(text);
  if (high < 2 * low) return linearScale(text, { grace: "10%" });
  const [min, max] = [low, high].map((end, i) => end * (1.15 * (high / low) ** 0.05) ** (2 * i - 1));
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; power++) {
    for (const digit of max / min > 500 ? [1] : [1, 2, 5]) ticks.push(Number(`${digit}e${power}`));
  }
  return {
    type: "logarithmic", min, max, title: { display: true, text },
    ticks: { callback: format, maxRotation: 0 },
    afterBuildTicks: (scale) => {
      scale.ticks = ticks.filter((value) => value >= min && value <= max).map((value) => ({ value }));
    },
  };
}

function axisScale(axis) {
  const labels = new Map(axis.positions.map((position, i) => [position, axis.labels[i]]));
  const positions = [...labels.keys()].sort((x, y) => x - y);
  const margin = axis.numeric ? (positions.at(-1) - positions[0]) * 0.02 || 1 : 0.5;
  const shorten = (text) => (text.length > 28 ? `…${text.slice(-27)}` : text);
  return {
    type: "linear", offset: false, min: positions[0] - margin, max: positions.at(-1) + margin,
    title: { display: true, text: axis.name.endsWith(axis.unit) ? axis.name : `${axis.name} (${axis.unit})` },
    grid: { offset: false, display: axis.numeric },
    ticks: { callback: (position) => shorten(labels.get(position) ?? "") },
    afterBuildTicks: (scale) => { scale.ticks = positions.map((value) => ({ value })); },
  };
}
