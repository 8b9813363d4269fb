//! One HTML file that needs nothing else.

use super::{Chart, Table};

const STYLE: &str = "\
body{font:15px/1.5 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:1500px;margin:2em auto;padding:0 1em}\
figure{display:inline-block;vertical-align:top;width:720px;max-width:100%;margin:.5em 1em .5em 0}\
svg{width:100%;height:auto}\
h2{font-size:1.1em;margin:1.5em 0 .3em}\
div{overflow-x:auto}\
table{border-collapse:collapse;font-variant-numeric:tabular-nums}\
th,td{padding:.2em .8em;text-align:right;white-space:nowrap;border-bottom:1px solid #ddd}\
.text{text-align:left}";

/// A page under construction. All text given to it stays text.
#[derive(Debug, Clone)]
pub struct Page {
    html: String,
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

impl Page {
    /// A page with only its heading.
    pub fn new(title: &str) -> Self {
        let title = escape(title);
        let html = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n"
        );
        Self { html }
    }

    /// Adds a heading.
    pub fn heading(&mut self, text: &str) {
        self.html += &format!("<h2>{}</h2>\n", escape(text));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) {
        self.html += &format!("<p>{}</p>\n", escape(text));
    }

    /// Adds a chart, beside the last one if there is room.
    pub fn chart(&mut self, chart: &Chart) {
        self.html += &format!("<figure>{}</figure>\n", chart.to_svg());
    }

    /// Adds a table under its title.
    pub fn table(&mut self, table: &Table) {
        let classes: Vec<&str> = (0..table.columns.len())
            .map(|column| {
                if table.is_text(column) {
                    " class=\"text\""
                } else {
                    ""
                }
            })
            .collect();
        let row = |tag: &str, cells: Vec<String>| {
            let cells = cells
                .iter()
                .zip(&classes)
                .map(|(text, class)| format!("<{tag}{class}>{}</{tag}>", escape(text)));
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        self.heading(&table.title);
        self.html += "<div><table>\n";
        self.html += &row("th", table.columns.clone());
        for cells in &table.rows {
            self.html += &row("td", cells.iter().map(ToString::to_string).collect());
        }
        self.html += "</table></div>\n";
    }

    /// The finished HTML.
    pub fn finish(self) -> String {
        self.html + "</html>\n"
    }
}
