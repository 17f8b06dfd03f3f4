//! Tables in Markdown, and a chart.

use std::fmt::Write;

use anyhow::{Result, ensure};

/// A table of figures that is printed as it grows.
pub struct Table {
    /// The heading of each column, and its digits after the point.
    columns: &'static [(&'static str, usize)],
    pub rows: Vec<(String, Vec<f64>)>,
    failures: usize,
}

impl Table {
    pub fn new(subject: &str, columns: &'static [(&'static str, usize)]) -> Table {
        let headings: String = columns.iter().map(|(heading, _)| format!(" {heading} |")).collect();
        let rules: String = columns.iter().map(|(heading, _)| format!("{}:|", "-".repeat(heading.len() + 1))).collect();
        println!("\n| {subject:28} |{headings}\n|{}|{rules}", "-".repeat(30));
        Table { columns, rows: Vec::new(), failures: 0 }
    }

    pub fn add(&mut self, name: &str, figures: Result<Vec<f64>>) {
        match figures {
            Ok(figures) => {
                self.print(name, &figures);
                self.rows.push((name.into(), figures));
            }
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                self.failures += 1;
            }
        }
    }

    /// Prints the geometric means. It is an error if a row failed, since they then mean less.
    pub fn finish(&self) -> Result<()> {
        ensure!(self.failures + self.rows.len() > 0, "no name matches");
        let mean = |column| {
            (self.rows.iter().map(|row| row.1[column]).map(f64::ln).sum::<f64>() / self.rows.len() as f64).exp()
        };
        self.print("**geometric mean**", &(0..self.columns.len()).map(mean).collect::<Vec<_>>());
        ensure!(self.failures == 0, "{} rows failed, and are left out of the means", self.failures);
        Ok(())
    }

    fn print(&self, name: &str, figures: &[f64]) {
        let cell =
            |(figure, (heading, digits)): (&f64, &(&str, usize))| format!(" {figure:0$.digits$} |", heading.len());
        println!("| {name:28} |{}", figures.iter().zip(self.columns).map(cell).collect::<String>());
    }

    /// One column as horizontal bars, in SVG.
    pub fn chart(&self, title: &str, column: usize) -> Result<String> {
        const ROW: usize = 22;
        const LEFT: f64 = 110.0;
        const LONGEST: f64 = 470.0;
        let most = self.rows.iter().map(|row| row.1[column]).fold(1.0, f64::max);
        let height = ROW * (self.rows.len() + 2);
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='{height}' font-family='sans-serif' font-size='13'>\n\
             <rect width='640' height='{height}' fill='white'/>\n<text x='{LEFT}' y='20' font-weight='bold'>{title}</text>\n"
        );
        for (index, (name, figures)) in self.rows.iter().enumerate() {
            let (figure, baseline) = (figures[column], ROW * (index + 2));
            let (length, top) = (LONGEST * figure / most, baseline - 13);
            writeln!(svg, "<text x='{}' y='{baseline}' text-anchor='end'>{name}</text>", LEFT - 8.0)?;
            writeln!(svg, "<rect x='{LEFT}' y='{top}' width='{length:.0}' height='16' fill='#3572a5'/>")?;
            writeln!(svg, "<text x='{:.0}' y='{baseline}'>{figure:.1}×</text>", LEFT + length + 6.0)?;
        }
        Ok(svg + "</svg>\n")
    }
}
