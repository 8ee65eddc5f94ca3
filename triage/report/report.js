// Sorts and filters the list of buckets. The pages are whole without it.
"use strict";

function enableSorting(table, rows) {
    const headings = [...table.tHead.rows[0].cells];
    headings.forEach((heading, column) => heading.addEventListener("click", () => {
        const before = heading.getAttribute("aria-sort");
        const descending = before ? before === "ascending" : heading.textContent === "Count";
        headings.forEach(other => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
        const compare = (a, b) => "key" in a.dataset ? a.dataset.key - b.dataset.key
                                                     : a.textContent.localeCompare(b.textContent);
        rows.sort((a, b) => (descending ? -1 : 1) * compare(a.cells[column], b.cells[column]));
        rows.forEach(row => table.tBodies[0].append(row));
    }));
}

function enableFilters(filters, rows) {
    const search = filters.querySelector("input");
    const menus = [...filters.querySelectorAll("select")];
    for (const menu of menus)
        for (const value of [...new Set(rows.map(row => row.dataset[menu.id]))].sort())
            menu.add(new Option(value));

    function apply() {
        const words = search.value.toLowerCase().split(/\s+/);
        for (const row of rows) {
            const text = `${row.dataset.text} ${row.textContent}`.toLowerCase();
            row.hidden = !words.every(word => text.includes(word)) ||
                         menus.some(menu => menu.value && menu.value !== row.dataset[menu.id]);
        }
        const shown = rows.filter(row => !row.hidden).length;
        filters.querySelector("output").textContent = `${shown} of ${rows.length}`;
    }
    filters.addEventListener("input", apply);
    window.addEventListener("pageshow", apply); // Going back restores what was typed.
    filters.hidden = false;
}

const list = document.getElementById("buckets");
if (list) {
    const rows = [...list.tBodies[0].rows];
    enableSorting(list, rows);
    enableFilters(document.querySelector(".filters"), rows);
}
