// Retraining jobs, for the bearer of the admin token.
import * as api from "./api.js";
import { chart } from "./chart.js";
import { byId, dateTime, html, percent, setText } from "./dom.js";

const PAGE = 20;
const MOST_JOBS = 1000;

const rows = new Map(); // By id: {node, job}. Nodes are kept, so that focus and opening last.
let limit = PAGE;

function outcomeOf({ state, progress = {}, gate = {}, ...job }) {
  if (state === "running") return [
    html("progress", { value: progress.fraction ?? 0, "aria-label": "Progress" }),
    progress.epoch ? `${progress.stage}, epoch ${progress.epoch}` : progress.stage,
  ];
  if (state === "succeeded") return [
    `version ${job.version}`,
    Number.isFinite(job.dev_accuracy) && ` · ${percent(job.dev_accuracy, 2)}`,
  ];
  if (state === "rejected" && Number.isFinite(gate.served_accuracy))
    return [`${percent(gate.candidate_accuracy, 2)} against ${percent(gate.served_accuracy, 2)}`];
  return [];
}

function drawSummary({ node, job }) {
  node.firstChild.replaceChildren(
    html("span", { class: `badge ${job.state}` }, job.state),
    html("b", {}, job.model),
    html("span", { class: "outcome" }, ...outcomeOf(job)),
    html("time", { class: "note", datetime: job.created }, dateTime(job.created)));
}

async function drawDetails({ node, job: { id } }) {
  const { curve = [], notes = [], request = {}, error, last_error } = await api.job(id);
  const accuracy = curve.map((point) => [point.epoch, 100 * (point.dev_accuracy ?? NaN)]);
  node.lastChild.replaceChildren(
    html("p", { class: "problem" }, error ?? last_error),
    html("div", { class: "charts" },
      chart("Dev accuracy", accuracy, "%"),
      chart("Loss", curve.map((point) => [point.epoch, point.loss]))),
    html("pre", {}, [`job ${id}: ${JSON.stringify(request)}`, ...notes].join("\n")));
}

function report(error) {
  if ([401, 403].includes(error.status)) api.tokens.admin = "";
  byId("admin-login").hidden = api.tokens.admin !== "";
  setText(byId("jobs-problem"), error.message ?? "");
}

function rowFor(job) {
  if (!rows.has(job.id)) {
    const node = html("details", { class: "card job" }, html("summary"), html("div"));
    const row = { node };
    node.addEventListener("toggle", () => node.open && drawDetails(row).catch(report));
    node.open = rows.size === 0 || job.state === "running";
    rows.set(job.id, row);
  }
  const row = rows.get(job.id);
  if (JSON.stringify(job) === JSON.stringify(row.job)) return row.node;
  if (row.job && row.node.open) drawDetails(row).catch(report);
  row.job = job;
  drawSummary(row);
  return row.node;
}

function drawJobs({ jobs, next }) {
  const list = byId("jobs");
  jobs.map(rowFor).forEach((node, i) => {
    if (list.children[i] !== node) list.insertBefore(node, list.children[i] ?? null);
  });
  while (list.children.length > jobs.length) list.lastChild.remove();
  byId("no-jobs").hidden = jobs.length > 0;
  byId("older").hidden = !next || limit >= MOST_JOBS;
  report({});
}

export async function refreshJobs() {
  if (api.tokens.admin) await api.jobs(limit).then(drawJobs, report);
}

byId("admin-login").addEventListener("submit", (event) => {
  event.preventDefault();
  api.tokens.admin = byId("admin-token").value.trim();
  event.target.reset();
  refreshJobs();
});
byId("older").addEventListener("click", () => {
  limit += PAGE;
  refreshJobs();
});
