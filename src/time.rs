//! Wall-clock time, as milliseconds since 1970.

use std::time::SystemTime;

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |span| span.as_millis() as u64)
}

/// The RFC 3339 form, in UTC and to the second.
pub fn iso(milliseconds: u64) -> String {
    let (mut days, seconds) = (milliseconds / 86_400_000, milliseconds / 1000 % 86_400);
    let (mut year, mut month) = (1970_u64, 1);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        if days < length {
            break;
        }
        days -= length;
        (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
    }
    format!("{year}-{month:02}-{:02}T{:02}:{:02}:{:02}Z", days + 1, seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[cfg(test)]
mod tests {
    #[test]
    fn leap_days_and_year_ends_fall_right() {
        assert_eq!(super::iso(0), "1970-01-01T00:00:00Z");
        assert_eq!(super::iso(1_709_251_199_999), "2024-02-29T23:59:59Z");
        assert_eq!(super::iso(1_798_761_600_000), "2027-01-01T00:00:00Z");
    }
}
