//! A forecast for a pull request.

use super::text;
use crate::cli::markdown::{Comment, code};
use crate::cli::style::Style;
use crate::delegate::Error;
use crate::ops::forecast::Forecast;
use crate::text::{between, counted, listed};

pub(super) fn forecast(forecast: &Forecast) -> String {
    let mut comment = Comment::default();
    let mut totals = text::totals(forecast).into_iter();
    let first = totals.next().filter(|_| forecast.shoots > 0);
    let headline = first.as_deref().unwrap_or("no Shoot could be followed");
    comment.block(format!("### Forecast: {}", headline.trim_end_matches('.')));
    let period = format!("{}.", text::period(forecast));
    comment.block(
        [period]
            .into_iter()
            .chain(totals)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let findings = forecast.errors.iter().flat_map(Error::findings);
    comment.table(["Error"], findings.map(|finding| [code(finding)]));

    let failures = text::grouped_failures(forecast)
        .into_iter()
        .map(|(day, message, shoots)| {
            let shoots: Vec<String> = shoots.iter().map(code).collect();
            [day, listed(&shoots, 5, "<br>"), code(message)]
        });
    comment.table(["Fails from", "Shoots", "Because"], failures);
    let days = forecast.days().map(|day| {
        let date = day.date.strftime("%a %F").to_string();
        [
            date,
            day.events.len().to_string(),
            text::machines(day.machines),
        ]
    });
    comment.table(["Day", "Shoots", "Machines"], days);
    let peaks = forecast.peaks.iter().map(|peak| {
        let extra = between(peak.extra, peak.extra_at_most);
        let time = peak.time.strftime("%F %R").to_string();
        [code(&peak.account), code(&peak.region), extra, time]
    });
    comment.table(["Account", "Region", "Peak of extra machines", "At"], peaks);
    if !forecast.notes.is_empty() {
        comment.details("What is assumed", &forecast.notes.join("\n"));
    }
    for day in forecast.days() {
        let summary = format!(
            "{}: {}",
            day.date.strftime("%a %F"),
            counted(day.events.len(), "Shoot")
        );
        comment.details(summary, &text::by_shoot(&day, Style::PLAIN));
    }
    comment.finish()
}
