// The daily charts: in the trends section, and beside each alert.
"use strict";

const trend = data.trend;
const VOLUME = { name: "documents", title: "Documents (dark: labelled)" };

// Draws alert days and changes of model, in the margin above the plot.
const marks = (slice) => ({
  id: "marks",
  beforeDatasetsDraw({ ctx, chartArea: area, scales: { x } }) {
    const step = area.width / trend.days.length;
    ctx.save();
    for (const day of slice.alertDays) {
      ctx.fillStyle = colour("bad-fill");
      ctx.fillRect(x.getPixelForValue(day) - step / 2, area.top, step + 0.5, area.height);
    }
    ctx.font = `11px ${Chart.defaults.font.family}`;
    ctx.textAlign = "center";
    ctx.fillStyle = colour("bad");
    for (const day of slice.alertDays) ctx.fillText("▼", x.getPixelForValue(day), area.top + 9);

    ctx.strokeStyle = ctx.fillStyle = colour("ink");
    ctx.textAlign = "right";
    ctx.setLineDash([2, 3]);
    let free = area.right;
    for (const { day, text } of [...trend.changes].reverse()) {
      const at = x.getPixelForValue(day) - step / 2;
      ctx.beginPath();
      ctx.moveTo(at, area.top - 14);
      ctx.lineTo(at, area.bottom);
      ctx.stroke();
      // A label that has no room is still in the day's tooltip.
      const short = text.length > 28 ? `${text.slice(0, 27)}…` : text;
      const { width } = ctx.measureText(short);
      const end = at - width > area.left ? at - 4 : at + 4 + width;
      if (end > free) continue;
      ctx.fillText(short, end, area.top - 5);
      free = end - width - 8;
    }
    ctx.restore();
  },
});

function lineWithBand(series, name, tone, more) {
  const values = series[name];
  if (!values?.some((value) => value !== null)) return [];
  const alone = (day) => (values[day - 1] ?? values[day + 1] ?? null) === null;
  const ends = (day) => [series[`${name}_low`][day], series[`${name}_high`][day]];
  const line = {
    type: "line",
    data: values,
    ends,
    clip: 4,
    borderColor: colour(tone),
    backgroundColor: colour(tone),
    borderWidth: values.length > 120 ? 1 : 2,
    pointRadius: values.map((_, day) => (alone(day) ? 2.5 : 0)),
    ...more,
  };
  const band = values.map((value, day) => (value === null ? null : ends(day)));
  return [line, bars(band, faint(tone), { categoryPercentage: 1, maxBarThickness: 160 })];
}

function bars(values, backgroundColor, more) {
  return { type: "bar", data: values, backgroundColor, grouped: false, barPercentage: 1, ...more };
}

function drawTrend(figure, slice, measure, caption = measure.title) {
  const { series } = slice;
  const counts = measure === VOLUME;
  const format = counts ? whole : measure.percent ? percent : (value) => value.toFixed(4);
  const datasets = counts
    ? [bars(series.labeled, colour("accent"), { label: "Labelled" }), bars(series.documents, faint("accent"), { label: "Documents" })]
    : [
        ...lineWithBand(series, measure.name, "accent", { label: measure.title }),
        ...lineWithBand(series, `estimated_${measure.name}`, "second", { label: "Estimated", borderDash: [5, 4] }),
      ];
  const label = ({ dataset, raw, dataIndex }) =>
    `${dataset.label}: ${format(raw)}` + (dataset.ends ? ` (${dataset.ends(dataIndex).map(format).join(" to ")})` : "");
  const footer = ([item]) => [
    ...trend.changes.filter(({ day }) => day === item?.dataIndex).map(({ text }) => `From this day: ${text}`),
    ...(slice.provisionalDays.includes(item?.dataIndex) ? ["Provisional: labels are still arriving"] : []),
    ...(slice.alertDays.includes(item?.dataIndex) ? ["An alert is open"] : []),
  ];
  const ticks = { maxTicksLimit: 6, ...(measure.percent && { callback: percentTick }), ...(counts && { precision: 0 }) };
  const withinShares = (scale) => counts || Object.assign(scale, { min: Math.max(scale.min, 0), max: Math.min(scale.max, 1) });
  draw(figure, caption, {
    type: "bar",
    data: { labels: trend.days, datasets },
    plugins: [marks(slice)],
    options: {
      layout: { padding: { top: 18 } },
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
        y: { beginAtZero: counts, ticks, afterDataLimits: withinShares, afterFit: (scale) => (scale.width = Math.max(scale.width, 52)) },
      },
      plugins: {
        tooltip: {
          filter: ({ dataset, raw }) => dataset.label && raw !== null,
          callbacks: { title: ([item]) => trend.dates[item?.dataIndex], label, footer },
        },
      },
    },
  });
}

const hasEstimate = ({ series }, name) => series[`estimated_${name}`]?.some((value) => value !== null);

for (const figure of document.querySelectorAll(".alert figure")) {
  const slice = trend.slices[figure.dataset.slice];
  const { signal } = figure.dataset;
  const named = trend.measures.find(({ name }) => name !== "f1" && signal.startsWith(name));
  const measure = ["volume", "mix", "reject_rate"].includes(signal) ? VOLUME : (named ?? trend.measures[0] ?? VOLUME);
  const dashes = hasEstimate(slice, measure.name) ? " (dashed: estimate)" : "";
  drawTrend(figure, slice, measure, `${measure.title} · ${slice.title}${dashes}`);
}

if (byId("trend-slice")) {
  const choice = byId("trend-slice");
  const measures = [...trend.measures, VOLUME];
  const figures = measures.map(() => byId("trend-charts").appendChild(document.createElement("figure")));
  choice.append(...trend.slices.map(({ title }) => new Option(title)));
  choice.parentElement.hidden = trend.slices.length === 1;
  const show = () => {
    const slice = trend.slices[choice.selectedIndex];
    const caution = document.querySelector("#trends .caution");
    const days = slice.reviewedOnlyDays;
    caution.hidden = !days && document.querySelector("#headline .caution").hidden;
    caution.textContent = `The labels are not a fair sample${days ? ` on ${days} of these days` : ""}: figures are for reviewed documents only.`;
    byId("estimate-key").hidden = !measures.some(({ name }) => hasEstimate(slice, name));
    measures.forEach((measure, index) => drawTrend(figures[index], slice, measure));
  };
  choice.addEventListener("change", show);
  show();
}
