package config

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

var (
	// dateInName is {date}, or {date:FORMAT} for a format of years, months and days with separators between them.
	dateInName  = regexp.MustCompile(`\{date(?::((?i:YYYY|YY|MMM|MM|DD|[-_./ ])+))?\}`)
	datePart    = regexp.MustCompile(`(?i)YYYY|YY|MMM|MM|DD`)
	partLayouts = map[string]string{"YYYY": "2006", "YY": "06", "MMM": "Jan", "MM": "01", "DD": "02"}
)

const isoDate = "YYYY-MM-DD"

func formatDay(day time.Time, format string) string {
	// Each part is written alone, since Go would take _2006 for a padded day.
	return datePart.ReplaceAllStringFunc(format, func(part string) string { return day.Format(partLayouts[strings.ToUpper(part)]) })
}

func (s Source) dateFormats() (formats []string) {
	for _, match := range dateInName.FindAllStringSubmatch(s.File, -1) {
		formats = append(formats, strings.ToUpper(cmp.Or(match[1], isoDate)))
	}
	return formats
}

// Daily reports whether each of the source's files is named for one day.
func (s Source) Daily() bool { return dateInName.MatchString(s.File) }

// FileOn is the source's file, or its glob, with a day written in.
func (s Source) FileOn(day time.Time) string {
	return dateInName.ReplaceAllStringFunc(s.File, func(placeholder string) string {
		return formatDay(day, cmp.Or(dateInName.FindStringSubmatch(placeholder)[1], isoDate))
	})
}

// DayInName finds the date in the name of a file, as the source writes it or else as YYYY-MM-DD.
func (s Source) DayInName(name string, zone *time.Location) (time.Time, bool) {
	for _, format := range append(s.dateFormats(), isoDate) {
		parts := datePart.FindAllString(format, -1)
		var layouts []string
		for _, part := range parts {
			layouts = append(layouts, partLayouts[part])
		}
		pattern := regexp.MustCompile(datePart.ReplaceAllStringFunc(regexp.QuoteMeta(format), func(part string) string {
			return `(` + strings.Repeat(`\w`, len(part)) + `)`
		}))
		for start := range name {
			match := pattern.FindStringSubmatch(name[start:])
			if match == nil || len(parts) < len("YMD") {
				break
			}
			if day, err := time.ParseInLocation(strings.Join(layouts, " "), strings.Join(match[1:], " "), zone); err == nil {
				return day, true
			}
		}
	}
	return time.Time{}, false
}

func (s Source) checkDateInName(p *problems, key string) {
	switch formats := strings.Join(s.dateFormats(), " "); {
	case strings.ContainsAny(dateInName.ReplaceAllString(s.File, ""), "{}"):
		p.add(key, "may have only {date} in braces, which stands for the day as YYYY-MM-DD, or a form such as {date:YYYYMMDD} made of YYYY, YY, MMM, MM and DD")
	case s.Daily() && (!strings.Contains(formats, "DD") || !strings.Contains(formats, "MM")):
		p.add(key, "must have both the month (MM) and the day (DD) in its date; for files that each hold many days, use a glob such as exports/*.csv")
	}
}
