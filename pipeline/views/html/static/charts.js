// What the report's charts share, and the reliability diagram.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const faint = (name) => Chart.helpers.color(colour(name)).alpha(name === "second" ? 0.1 : 0.18).rgbString();

const whole = (number) => Math.round(number).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
const percentTick = (share) => `${+(100 * share).toFixed(3)}%`;

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en";
Chart.defaults.color = colour("quiet");
Chart.defaults.borderColor = colour("line");
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;

// Fills a <figure>, in place of the chart that it may have had.
function draw(figure, caption, config) {
  const old = figure.querySelector("canvas");
  if (old) Chart.getChart(old).destroy();
  const [title, plot, canvas] = ["figcaption", "div", "canvas"].map((tag) => document.createElement(tag));
  title.textContent = canvas.ariaLabel = caption;
  canvas.role = "img";
  plot.className = "plot";
  plot.append(canvas);
  figure.replaceChildren(title, plot);
  return new Chart(canvas, config);
}

function shareAxis(text, more = {}) {
  return { type: "linear", min: 0, title: { display: true, text }, ticks: { callback: percentTick, includeBounds: false }, ...more };
}

function guideLine(label, points) {
  return { label, data: points, showLine: true, pointRadius: 0, pointHitRadius: 0, pointStyle: "line", borderColor: colour("quiet"), borderDash: [5, 4], borderWidth: 1.5 };
}

if (data.reliability.length) {
  const points = data.reliability.map((bin) => ({ x: bin.confidence, y: bin.accuracy, bin }));
  const label = ({ raw }) => `${whole(raw.bin.count)} values: ${percent(raw.x)} confident, ${percent(raw.y)} correct`;
  draw(byId("reliability-chart"), "Reliability (hollow points are thin)", {
    type: "scatter",
    data: {
      datasets: [
        {
          data: points,
          clip: false,
          pointRadius: 5,
          borderColor: colour("accent"),
          pointBackgroundColor: points.map(({ bin }) => colour(bin.thin ? "card" : "accent")),
        },
        guideLine("", [{ x: 0, y: 0 }, { x: 1, y: 1 }]),
      ],
    },
    options: {
      layout: { padding: 6 },
      scales: { x: shareAxis("Confidence", { max: 1 }), y: shareAxis("Correct", { max: 1 }) },
      plugins: { tooltip: { filter: ({ raw }) => raw.bin, callbacks: { label } } },
    },
  });
}
