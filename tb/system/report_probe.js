// Appended to a report by report_test.cpp. It uses the page as a reader would, and leaves what it
// saw in the element `probe`.
{
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
  const seen = {
    cards: [...document.querySelectorAll("#charts > section")].map((node) => node.id),
    scripts: document.scripts.length,
    title: document.title,
    layers: texts(".heat tbody th"),
    rows: texts("#points tbody td:first-child"),
    command: texts("#command")[0],
    blank: [],
    hovers: {},
  };
  for (const chart of Object.values(Chart.instances)) {
    const id = chart.canvas.closest("section").id;
    const pixels = chart.ctx.getImageData(0, 0, chart.canvas.width, chart.canvas.height).data;
    if (!pixels.some((value) => value)) seen.blank.push(id);
    const datasetIndex = chart.data.datasets.findIndex(({ data }) => data[0]?.point);
    if (datasetIndex < 0) continue;
    chart.tooltip.setActiveElements([{ datasetIndex, index: 0 }], { x: 0, y: 0 });
    seen.hovers[id] = chart.tooltip.body.flatMap(({ lines, after }) => [...lines, ...after]).join("\n");
  }
  seen.chips = Chart.getChart(document.querySelector("#pareto canvas") ?? "")?.data.datasets
    .find(({ label }) => label === "real chips")?.data.map(({ note }) => note);

  for (let click = 0; click < 2; click++) document.querySelector("#points th").click();
  seen.descending = texts("#points tbody td:first-child");
  for (let i = document.querySelectorAll("select").length - 1; i >= 0; i--) {
    const select = document.querySelectorAll("select")[i];
    if (select === undefined) continue;
    select.selectedIndex = select.length - 1;
    select.dispatchEvent(new Event("change"));
  }
  const text = JSON.stringify(seen).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
  document.body.append(element("pre", { id: "probe" }, text));
}
