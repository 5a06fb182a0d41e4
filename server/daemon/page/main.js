// Switches between the views, and keeps them up with the daemon.
import * as api from "./api.js";
import { byId, setText } from "./dom.js";
import { refreshJobs } from "./jobs.js";
import { drawModels } from "./models.js";
import { useModels } from "./tagging.js";

const POLL_MS = 2000;

async function refresh() {
  try {
    const models = await api.models();
    useModels(models);
    drawModels(models);
    setText(byId("models-problem"), "");
  } catch (error) {
    setText(byId("models-problem"), error.message);
  }
  if (!byId("models-view").hidden) await refreshJobs();
}

function showView() {
  const view = location.hash === "#models" ? "#models" : "#tag";
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === view ? "page" : "false");
    document.querySelector(`${link.hash}-view`).hidden = link.hash !== view;
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", showView);
showView();
byId("text").focus();
poll();
