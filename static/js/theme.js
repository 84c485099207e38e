// Applies the chosen theme. Django's admin reads the same key and values, so it follows along.
{
  const apply = () => {
    const theme = localStorage.getItem("theme") ?? "auto";
    document.documentElement.dataset.theme = theme;
    for (const radio of document.querySelectorAll("[data-theme-choice]")) {
      radio.checked = radio.value === theme;
    }
  };

  apply();
  addEventListener("DOMContentLoaded", apply);
  addEventListener("storage", apply);
  addEventListener("change", ({ target }) => {
    if (!target.matches("[data-theme-choice]")) return;
    localStorage.setItem("theme", target.value);
    apply();
  });
}
