package config

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/record"
)

var (
	// weekdays is indexed by time.Weekday.
	weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	envName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	s3Object = regexp.MustCompile(`^s3://[^/]+/.`)
)

// Expected reports whether the source should have records for a day, whose date is read in day's own location.
func (s Source) Expected(day time.Time) bool {
	return (s.Days == nil || slices.Contains(s.Days, weekdays[day.Weekday()])) &&
		!slices.Contains(s.ClosedDates, day.Format(time.DateOnly))
}

func (c *Config) checkSources(p *problems, zone *time.Location) {
	named := map[string]bool{}
	for i := range c.Warehouse {
		s, key := &c.Warehouse[i], entryKey("warehouse", i)
		if s.Name != "" && named[s.Name] {
			p.add(key+".name", "is already that of another source; give each its own")
		}
		named[s.Name] = true
		switch {
		case (s.File == "") == (s.SQL == ""):
			p.add(key, "needs either file, or sql with query, and not both")
		case s.File != "":
			s.checkFile(p, key)
		default:
			s.checkSQL(p, key)
		}
		c.checkSourceAccount(p, key+".account", s)
		s.checkColumns(p, key)
		s.checkDates(p, key)
		if s.Timezone == "" {
			s.Timezone, s.Location = c.Timezone, zone
		} else {
			s.Location = loadZone(p, key+".timezone", s.Timezone)
		}
	}
}

func (c *Config) checkSourceAccount(p *problems, key string, s *Source) {
	s.Account = strings.ToLower(s.Account)
	var names []string
	for _, a := range c.Confirmed() {
		names = append(names, a.Name)
	}
	if s.Account != "" && !slices.Contains(names, s.Account) {
		p.add(key, "is %q, which is no account whose orders despatch confirms; use one of %s", s.Account, strings.Join(names, ", "))
	}
}

func (s *Source) checkFile(p *problems, key string) {
	_, patternErr := path.Match(s.File, "")
	switch {
	case strings.Contains(s.File, "://") && !s3Object.MatchString(s.File):
		p.add(key+".file", "must be a path, a glob or s3://BUCKET/KEY")
	case patternErr != nil:
		p.add(key+".file", "is not a valid glob; check its [ and ]")
	default:
		s.checkDateInName(p, key+".file")
	}
	if s.Query != "" || s.PasswordEnv != "" || s.PasswordFile != "" || s.CAFile != "" {
		p.add(key, "is a file, so query, password_env, password_file and ca_file do not apply; remove them")
	}
}

func (s *Source) checkSQL(p *problems, key string) {
	file, isSQLite := sqlitePath(s.SQL)
	switch {
	case isPostgres(s.SQL), strings.HasPrefix(s.SQL, "mysql://"), strings.HasPrefix(s.SQL, "mariadb://"):
		checkDatabaseURL(p, key+".sql", s.SQL)
	case !isSQLite || file == "":
		p.add(key+".sql", "must begin postgres://, postgresql://, mysql:// or mariadb://, or be sqlite:PATH")
	}
	if s.Query == "" {
		p.add(key+".query", "is missing; give the SELECT that lists a day's despatches")
	}
	if isSQLite && s.CAFile != "" {
		p.add(key+".ca_file", "is only for a PostgreSQL or MySQL server; remove it")
	}
	if s.Sheet != "" {
		p.add(key+".sheet", "is only for a spreadsheet file; remove it")
	}
	if s.PasswordEnv != "" && !envName.MatchString(s.PasswordEnv) {
		p.add(key+".password_env", "must be the name of an environment variable, without $, and not the password itself")
	}
}

func (s *Source) checkColumns(p *problems, key string) {
	columnKeys := record.ColumnNames()
	for _, field := range slices.Sorted(maps.Keys(s.Columns)) {
		if !slices.Contains(columnKeys, field) {
			p.add(key+".columns."+field, "is not a field; %s", suggest(field, columnKeys))
		} else if s.Columns[field] == "" {
			p.add(key+".columns."+field, "is empty; give the column's heading")
		}
	}
	for _, heading := range slices.Sorted(maps.Keys(s.Keep)) {
		if strings.TrimSpace(heading) == "" || record.NewPatterns(s.Keep[heading]).Empty() {
			p.add(key+".keep."+heading, "needs a heading and the value that the rows to be confirmed have, such as {Channel: Amazon}")
		}
	}
}

func (s *Source) checkDates(p *problems, key string) {
	s.DateOrder = cmp.Or(strings.ToUpper(s.DateOrder), "DMY")
	if !slices.Contains([]string{"DMY", "MDY", "YMD"}, s.DateOrder) {
		p.add(key+".date_order", "must be DMY, MDY or YMD")
	}
	if s.Days == nil {
		s.Days = slices.Concat(weekdays[1:], weekdays[:1])
	}
	for i, day := range s.Days {
		s.Days[i] = ""
		for d, short := range weekdays {
			if len(day) >= len(short) && strings.HasPrefix(strings.ToLower(time.Weekday(d).String()), strings.ToLower(day)) {
				s.Days[i] = short
			}
		}
		if s.Days[i] == "" {
			p.add(entryKey(key+".days", i), "is %q, which is not a day; list each one, such as [mon, tue, wed, thu, fri]", day)
		}
	}
	for i, date := range s.ClosedDates {
		if _, err := time.Parse(time.DateOnly, date); err != nil {
			p.add(entryKey(key+".closed_dates", i), "is %q, but must be a date such as 2026-12-25", date)
		}
	}
}
