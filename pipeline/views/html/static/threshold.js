// The threshold control and its chart of automation against silent errors.
"use strict";

function setUpThreshold({ thresholds, models, target, missed, dated }) {
  const slider = byId("threshold");
  const choice = byId("automation-model");
  const step = (threshold) => thresholds.findIndex((other) => other >= threshold - 1e-9);
  const perDay = (count) => (count / model.days < 10 ? +(count / model.days).toPrecision(2) : whole(count / model.days));
  const daily = dated ? " a day" : "";
  const share = (at) => model.automated[at] / model.documents;
  // Without labels there are no errors to plot, so the chart shows automation by threshold.
  const point = (at, y = model.errors) => (model.labels ? { x: share(at), y: y[at], at } : { x: thresholds[at], y: share(at), at });
  let model, chart;

  function fill(id, ...texts) {
    byId(id).querySelectorAll("dd").forEach((line, index) => (line.textContent = texts[index] ?? ""));
  }

  function move(at) {
    slider.value = at;
    byId("threshold-value").value = slider.ariaValueText = thresholds[at];
    const [automated, errors] = [model.automated[at], model.errors[at]];
    fill("would-automate", percent(share(at)), `${perDay(automated)} documents${daily}`, `${perDay(model.documents - automated)}${daily} to review`);
    if (errors === null) fill("would-slip", "–", !automated ? "nothing is automated" : model.copied ? "unknown: these labels cannot show them" : "unknown: none of these has a full label");
    else fill("would-slip", percent(errors), `${perDay(errors * automated)}${daily} let through`, `${percent(model.errors_low[at])}–${percent(model.errors_high[at])}`);
    chart.data.datasets[0].data = [point(at)];
    chart.update();
  }

  function recommendation() {
    const goal = target === null ? "the target" : `the target of ${percentTick(target)}`;
    if (model.recommended !== null) {
      const basis = missed === null
        ? "That holds against the labels: errors that reviewers miss come on top, unless you set reviewer_miss_rate."
        : `That allows for reviewers who miss ${percentTick(missed)} of the errors. The chart shows only the errors that they found.`;
      return `Recommended: ${model.recommended}, the lowest threshold shown to keep silent errors within ${goal}. It automates ${percent(share(step(model.recommended)))}. ${basis}`;
    }
    if (model.copied) return "No threshold can be recommended, because labels of these days copy the predictions.";
    if (!model.labels) return "A recommendation needs labels that cover every critical field.";
    return `No threshold is shown to keep silent errors within ${goal}. That takes more labels, a fairer sample or fewer confident errors.`;
  }

  function drawCurve() {
    const line = (y) => thresholds.map((_, at) => point(at, y)).filter((p) => p.y !== null);
    const marker = (label, at, pointStyle, tone, pointRadius = 7) => ({ label, data: [point(at)], pointStyle, pointRadius, pointHoverRadius: pointRadius, clip: false, backgroundColor: colour(tone), borderColor: colour(tone) });
    const curve = { showLine: true, pointRadius: 0, pointHitRadius: 0, borderWidth: 0 };
    const datasets = [{ ...marker("Chosen", 0, "circle", "ink", 10), backgroundColor: "transparent", borderWidth: 2 }];
    if (model.recommended !== null) datasets.push(marker("Recommended", step(model.recommended), "rectRot", "good"));
    datasets.push(marker("Current", step(model.current), "triangle", "second"));
    datasets.push({ ...curve, data: line(), borderColor: colour("accent"), borderWidth: 2, isCurve: true });
    let scales = { x: { min: 0, max: 1, title: { display: true, text: "Threshold" } }, y: shareAxis("Documents automated", { max: 1 }) };
    if (model.labels) {
      datasets.push({ ...curve, data: line(model.errors_low) }, { ...curve, data: line(model.errors_high), fill: "-1", backgroundColor: faint("accent") });
      if (target !== null) datasets.push(guideLine("Target", [{ x: 0, y: target }, { x: 1, y: target }]));
      // The interval at the sparse end may reach 100%, which would flatten the rest.
      const highest = Math.max(target ?? 0, model.errors_high[0], ...model.errors);
      scales = { x: shareAxis("Documents automated", { max: 1 }), y: shareAxis("Silent errors", { max: Math.min(1, 1.1 * highest) || 1 }) };
    }
    const label = ({ raw: { at } }) => `At ${thresholds[at]}: ${percent(share(at))} automated` + (model.errors[at] === null ? "" : `, ${percent(model.errors[at])} silent errors`);
    const onCurve = ({ datasetIndex }) => datasets[datasetIndex].isCurve;
    const caption = model.labels ? "The trade-off, with its 95% interval" : "What each threshold automates";
    return draw(byId("automation-chart"), caption, {
      type: "scatter",
      data: { datasets },
      options: {
        scales,
        layout: { padding: 10 },
        interaction: { mode: "nearest", axis: "x", intersect: false },
        onClick: (_, items) => items.filter(onCurve).slice(0, 1).forEach(({ datasetIndex, index }) => move(datasets[datasetIndex].data[index].at)),
        plugins: {
          legend: { display: true, position: "bottom", onClick: null, labels: { usePointStyle: true, boxHeight: 8, filter: ({ text }) => text } },
          tooltip: { filter: (item, index, items) => item === items.find(onCurve), callbacks: { label } },
        },
      },
    });
  }

  function show() {
    model = models[choice.selectedIndex];
    byId("automation-basis").textContent = `Model ${model.title}, ${model.span}: ${whole(model.documents)} documents${model.copied ? "" : `, ${whole(model.labels)} of them fully labelled`}.`;
    document.querySelector("#automation .caution").hidden = !model.reviewedOnly;
    byId("to-current").textContent = `Current: ${model.current}`;
    byId("to-recommended").textContent = `Recommended: ${model.recommended}`;
    byId("to-recommended").hidden = model.recommended === null;
    byId("recommendation").textContent = recommendation();
    chart = drawCurve();
    move(step(model.current));
  }

  slider.max = thresholds.length - 1;
  choice.append(...models.map(({ title }) => new Option(title)));
  choice.closest("p").hidden = models.length === 1;
  choice.addEventListener("change", show);
  slider.addEventListener("input", () => move(slider.valueAsNumber));
  byId("to-current").addEventListener("click", () => move(step(model.current)));
  byId("to-recommended").addEventListener("click", () => move(step(model.recommended)));
  show();
}

if (data.automation.models.length) setUpThreshold(data.automation);
