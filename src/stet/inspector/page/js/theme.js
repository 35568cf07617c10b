// The theme that the user chose. early.js applies it when the page loads.

export const THEMES = { light: "Light theme", dark: "Dark theme", system: "System theme" };

export const theme = () => document.documentElement.dataset.theme;

export function setTheme(name) {
  localStorage.setItem("stet.theme", (document.documentElement.dataset.theme = name));
  for (const choice of document.querySelectorAll("[data-sets-theme]"))
    choice.ariaPressed = String(choice.dataset.setsTheme === name);
}
