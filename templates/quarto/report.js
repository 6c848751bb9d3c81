// Makes the results tables sortable and gives each a download of its data.
(() => {
  const SORTABLE_FROM = 6;
  const numbers = (cell) => (cell.dataset.values ? cell.dataset.values.split(" ") : []);
  const sortKey = (cell) => (numbers(cell).length ? Number(numbers(cell)[0].replace("inf", "Infinity")) : NaN);

  function button(label, action) {
    const element = document.createElement("button");
    element.append(...label);
    element.addEventListener("click", action);
    return element;
  }

  function sortBy(table, header) {
    const direction = header.getAttribute("aria-sort") === "descending" ? 1 : -1;
    const rows = [...table.tBodies[0].rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
      const [x, y] = [sortKey(a), sortKey(b)];
      if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
      return direction * (isNaN(x) ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : x - y);
    });
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    table.classList.add("sorted");
    table.tBodies[0].append(...rows);
  }

  function download(table) {
    // The apostrophe stops a spreadsheet from running a name as a formula.
    const quoted = (text) => `"${text.replace(/^ *[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
    const rows = [...table.tBodies[0].rows];
    const headers = [...table.tHead.rows[0].cells];
    const fields = (cell) =>
      numbers(cell).length ? numbers(cell).map((n) => n.replace("nan", "")) : cell.textContent ? [quoted(cell.textContent)] : [];
    const widths = headers.map((_, index) => Math.max(...rows.map((row) => fields(row.cells[index]).length)));
    const lines = [
      headers.flatMap((header, index) =>
        ["", " low", " high"].slice(0, widths[index]).map((part) => quoted(header.textContent + part))),
      ...rows.map((row) => [...row.cells].flatMap((cell, index) => [...fields(cell), "", "", ""].slice(0, widths[index]))),
    ];
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([lines.join("\n") + "\n"], { type: "text/csv" }));
    link.download = `${table.dataset.name}.csv`;
    link.click();
  }

  for (const table of document.querySelectorAll(".results table")) {
    table.parentElement.after(Object.assign(button(["Download CSV"], () => download(table)), { className: "download" }));
    if (table.tBodies[0].rows.length < SORTABLE_FROM) continue;
    for (const header of table.tHead.rows[0].cells) {
      header.replaceChildren(button(header.childNodes, () => sortBy(table, header)));
    }
  }
})();
