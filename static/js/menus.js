// Menus close on Escape and on a click elsewhere, and a [data-opens] button opens its dialog.
const openMenus = () => document.querySelectorAll("details.menu[open]");

function close(menu) {
  if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
  menu.open = false;
}

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  for (const menu of openMenus()) if (opener || !menu.contains(target)) close(menu);
  if (opener) document.getElementById(opener.dataset.opens).showModal();
});

document.addEventListener("focusin", ({ target }) => {
  for (const menu of openMenus()) if (!menu.contains(target)) close(menu);
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") openMenus().forEach(close);
});
