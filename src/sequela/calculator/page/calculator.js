"use strict";
// Names and labels come from a user's data, so they enter the page only as text nodes, never as markup.

const MAIN_DRIVERS = 6;
const OTHER = "(other)";
const form = document.querySelector("form");
const results = document.getElementById("results");

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== null));
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const picture = (height, label, ...shapes) =>
  svg("svg", { viewBox: `0 0 400 ${height}`, role: "img", "aria-label": label }, ...shapes);
const card = (...children) => html("div", { class: "card" }, ...children);
const sentence = (text) => html("p", {}, text);

const rounded = (value) => String(Number(value.toPrecision(3)));
function percent(risk) {
  if (risk < 0.001) return "under 0.1%";
  return risk > 0.999 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`;
}

// The form

function control(predictor, attributes) {
  const empty = predictor.blank ? `Blank (${predictor.blank})` : "Unknown";
  if (predictor.type === "number") return html("input", { ...attributes, type: "text", placeholder: empty });
  if (predictor.type === "date") return html("input", { ...attributes, type: "date" });
  const other = predictor.type === "category" ? [html("option", { value: OTHER }, "Something else")] : [];
  const levels = predictor.levels.map((level) => html("option", { value: level }, level));
  return html("select", attributes, html("option", { value: "" }, empty), ...levels, ...other);
}

function hint(predictor) {
  if (predictor.type !== "number") return "";
  const allowed = predictor.range && `allowed ${predictor.range.join(" to ")}`;
  const usual = predictor.usual && `usually ${predictor.usual.join(" to ")}`;
  return [usual, allowed].filter(Boolean).join("; ");
}

function field(predictor, number) {
  const id = `field-${number}`;
  const input = control(predictor, { id, "aria-describedby": `${id}-hint ${id}-problem` });
  const problem = html("p", { id: `${id}-problem`, class: "problem" });
  const label = html("label", { for: id }, predictor.name + (predictor.unit ? ` (${predictor.unit})` : ""));
  const element = html("div", {}, label, input, html("p", { id: `${id}-hint`, class: "hint" }, hint(predictor)), problem);
  return { name: predictor.name, input, problem, element };
}

function showProblems(fields, problems) {
  for (const { name, input, problem } of fields) {
    problem.textContent = Object.hasOwn(problems, name) ? problems[name] : "";
    input.setAttribute("aria-invalid", Object.hasOwn(problems, name));
  }
  fields.find(({ name }) => Object.hasOwn(problems, name))?.input.focus();
}

// The pictures

function hundredPeople(risk) {
  const affected = Math.round(100 * risk);
  const people = Array.from({ length: 100 }, (_, k) =>
    svg("path", {
      class: k < affected ? "person affected" : "person",
      transform: `translate(${10 + 20 * (k % 20)} ${2 + 25 * Math.floor(k / 20)})`,
      d: "M0 0a3.8 3.8 0 1 0 .01 0zM-6.5 21v-6a6.5 6.5 0 0 1 13 0v6z",
    }));
  const label = `${affected < 1 ? "Fewer than 1" : `About ${affected}`} of 100 patients like this one`;
  return [picture(126, label, ...people), html("p", { class: "hint" }, `${label}.`)];
}

function riskCurve(outcome, risks) {
  const x = (time) => 15 + (345 * time) / outcome.horizons.at(-1);
  const y = (risk) => 90 - (65 * risk) / Math.max(risks.at(-1), 0.01);
  const points = outcome.horizons.map((time, k) => [time, risks[k]]);
  const label = points.map(([time, risk]) => `${percent(risk)} by ${time} ${outcome.time_unit}`).join(", ");
  return picture(112, label,
    svg("line", { class: "axis", x1: 15, x2: 360, y1: 90, y2: 90 }),
    svg("polyline", { class: "curve", points: [[0, 0], ...points].map(([t, r]) => `${x(t)},${y(r)}`).join(" ") }),
    ...points.flatMap(([time, risk]) => [
      svg("circle", { class: "point", cx: x(time), cy: y(risk), r: 4.5 }),
      svg("text", { x: x(time), y: y(risk) - 10 }, percent(risk)),
      svg("text", { x: x(time), y: 107 }, points.length > 5 ? time : `${time} ${outcome.time_unit}`),
    ]));
}

function intervalBar(outcome, { predicted, lower, upper }) {
  const low = Math.min(lower, outcome.cutoff ?? lower);
  const span = Math.max(upper, outcome.cutoff ?? upper) - low || 1;
  const x = (value) => 45 + (310 * (value - low)) / span;
  const cutoff = outcome.cutoff === null ? [] : [
    svg("line", { class: "cutoff", x1: x(outcome.cutoff), x2: x(outcome.cutoff), y1: 18, y2: 46 }),
    svg("text", { x: x(outcome.cutoff), y: 13 }, `cut-off ${outcome.cutoff}`),
  ];
  return picture(66, `90% interval from ${rounded(lower)} to ${rounded(upper)}`,
    svg("rect", { class: "band", x: x(lower), y: 24, width: x(upper) - x(lower), height: 16, rx: 3 }),
    ...cutoff,
    svg("circle", { class: "point", cx: x(predicted), cy: 32, r: 7 }),
    ...[lower, upper].map((bound) => svg("text", { x: x(bound), y: 60 }, rounded(bound))));
}

function drivers(result, patient, isRisk) {
  const ranked = Object.entries(result.contributions ?? {}).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const main = ranked.slice(0, MAIN_DRIVERS).filter(([, part]) => Math.abs(part) > 1e-9);
  if (!main.length) return [];
  const rows = main.map(([name, part]) => {
    const bar = html("div", { class: `bar ${part > 0 ? "raises" : "lowers"}` });
    bar.style.width = `${(50 * Math.abs(part)) / Math.abs(main[0][1])}%`;
    const size = isRisk ? (100 * Math.abs(part)).toFixed(1) : String(Number(Math.abs(part).toPrecision(2)));
    return html("tr", {},
      html("th", { scope: "row" }, `${name}: ${patient[name] ?? "blank"}`),
      html("td", {}, bar), html("td", {}, `${part > 0 ? "+" : "−"}${size}`));
  });
  const from = isRisk ? `Percentage points added to a baseline of ${percent(result.baseline)}`
    : `Added to a baseline of ${rounded(result.baseline)}`;
  return [html("h3", {}, "Main drivers"), html("table", {}, ...rows),
    html("p", { class: "hint" }, `${from}. They describe the model, not causes.`)];
}

// The results

function scoreCard(outcome, result, patient) {
  const chance = outcome.cutoff === null ? null
    : sentence(`The chance of a score of ${outcome.cutoff} or more is ${percent(result.chance)}.`);
  return card(
    html("h2", {}, `Predicted ${outcome.name}`), html("p", { class: "number" }, rounded(result.predicted)),
    sentence(`About 9 in 10 patients like this one score from ${rounded(result.lower)} to ${rounded(result.upper)}.`),
    chance, intervalBar(outcome, result), ...drivers(result, patient, false));
}

function riskCard(outcome, result, patient) {
  const title = outcome.kind === "time"
    ? `Risk of ${outcome.event ?? outcome.name} by ${outcome.horizons.at(-1)} ${outcome.time_unit}`
    : `Chance that ${outcome.name} is ${outcome.event ?? "the event"}`;
  const landmark = outcome.landmark ? sentence(
    `For a patient still at risk after ${outcome.landmark} ${outcome.time_unit}, with time counted from then.`) : null;
  return card(
    html("h2", {}, title), html("p", { class: "number" }, percent(result.predicted)), landmark,
    sentence(`That is higher than for about ${result.percentile}% of the patients that the model was made from.`),
    ...hundredPeople(result.predicted), result.risks ? riskCurve(outcome, result.risks) : null,
    ...drivers(result, patient, true));
}

const say = (text) => results.replaceChildren(card(sentence(text)));

async function ask(path, options) {
  const response = await fetch(path, options);
  const body = await response.json();
  if (!response.ok) throw new Error(typeof body.detail === "string" ? body.detail : response.statusText);
  return body;
}

async function start() {
  const model = await ask("/api/model");
  const fields = model.predictors.map(field);
  document.querySelector("header").append(...model.unproven.map((name) => html("p", { class: "caution" },
    `Validation did not show that this model predicts ${name} better than the average of all patients does.`)));
  document.getElementById("fields").append(...fields.map(({ element }) => element));
  // A result is never left beside entries that it was not computed from.
  let edits = 0;
  const invite = () => {
    edits += 1;
    say("Fill in what is known and press Calculate. An empty field counts as unknown.");
  };
  form.addEventListener("input", invite);
  form.addEventListener("reset", () => { showProblems(fields, {}); invite(); });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const asked = edits;
    const patient = Object.fromEntries(fields.map(({ name, input }) => [name, input.value.trim() || null]));
    const halfTyped = fields.filter(({ input }) => input.validity.badInput);
    if (halfTyped.length) {
      showProblems(fields, Object.fromEntries(halfTyped.map(({ name }) => [name, "Complete this date, or clear it."])));
      return;
    }
    try {
      const body = JSON.stringify({ patients: [patient], explain: true });
      const answer = await ask("/api/predict", { method: "POST", headers: { "content-type": "application/json" }, body });
      if (asked === edits) show(model, fields, patient, answer.predictions[0]);
    } catch (error) {
      say(`There is no result: ${error.message}`);
    }
  });
  invite();
}

function show(model, fields, patient, { outcomes, notes, problems }) {
  showProblems(fields, problems);
  if (Object.keys(problems).length) return say("There is no result until the marked entries are corrected.");
  results.replaceChildren(
    ...(notes ? [html("p", { class: "caution" }, notes)] : []),
    ...model.outcomes.map((one) => (one.kind === "score" ? scoreCard : riskCard)(one, outcomes[one.name], patient)));
  results.focus();
}

start().catch((error) => say(`The model could not be loaded: ${error.message}`));
