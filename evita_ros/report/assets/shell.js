"use strict";
// What every report does: light and dark, copying commands, and opening folds for print.

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const resolvedColours = new Map();

/** A colour of the style sheet in the present theme, as a canvas needs it. */
function colour(name) {
  if (!resolvedColours.has(name)) {
    const probe = document.getElementById("announcer");
    probe.style.color = `var(--${name})`;
    resolvedColours.set(name, getComputedStyle(probe).color);
  }
  return resolvedColours.get(name);
}

function setTheme(theme) {
  root.dataset.theme = theme ?? "";
  resolvedColours.clear();
  dispatchEvent(new Event("themechange"));
}

async function copy(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  document.getElementById("announcer").textContent = button.textContent;
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.getElementById("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  setTheme(isDark ? "light" : "dark");
});
prefersDark.addEventListener("change", () => setTheme(root.dataset.theme));

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) copy(event.target);
});

addEventListener("beforeprint", () => {
  const theme = root.dataset.theme;
  const folds = document.querySelectorAll("details:not([open])");
  for (const fold of folds) fold.open = true;
  setTheme("light");
  const restore = () => {
    for (const fold of folds) fold.open = false;
    setTheme(theme);
  };
  addEventListener("afterprint", restore, { once: true });
});
