package deploy_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// An alarm is one of the template's, with as much of CloudWatch's metric math as it uses.
type alarm struct {
	Metrics []struct {
		ID         string `yaml:"Id"`
		ReturnData bool   `yaml:"ReturnData"`
		Expression string `yaml:"Expression"`
		MetricStat struct {
			Period int `yaml:"Period"`
		} `yaml:"MetricStat"`
	} `yaml:"Metrics"`
	Threshold          float64 `yaml:"Threshold"`
	ComparisonOperator string  `yaml:"ComparisonOperator"`
	EvaluationPeriods  int     `yaml:"EvaluationPeriods"`
	DatapointsToAlarm  int     `yaml:"DatapointsToAlarm"`

	t           *testing.T
	period      time.Duration
	expressions map[string]ast.Expr
	watched     string
}

// readGatedAlarm takes a parameter from settings, or else its default.
func readGatedAlarm(t *testing.T, settings map[string]string) *alarm {
	t.Helper()
	a, parameters := properties[*alarm](t, "GatedAgeAlarm"), readTemplate(t).Parameters
	if a.ComparisonOperator != "GreaterThanThreshold" || a.DatapointsToAlarm != 1 {
		t.Fatal("GatedAgeAlarm is not an alarm on any one period above a threshold, which is all that these tests can work out")
	}
	a.t, a.expressions = t, map[string]ast.Expr{}
	for _, m := range a.Metrics {
		if m.ReturnData {
			a.watched = m.ID
		}
		if m.Expression == "" {
			a.period = time.Duration(m.MetricStat.Period) * time.Second
			continue
		}
		text := os.Expand(m.Expression, func(name string) string {
			if value, set := settings[name]; set {
				return value
			}
			return parameters[name].Default
		})
		// But for that word, the syntax is Go's.
		parsed, err := parser.ParseExpr(strings.ReplaceAll(text, " AND ", " && "))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		a.expressions[m.ID] = parsed
	}
	return a
}

// fires judges the period that starts at the time given.
func (a *alarm) fires(at time.Time, age time.Duration) bool {
	return a.value(ast.NewIdent(a.watched), at.UTC(), age.Seconds()) > a.Threshold
}

func (a *alarm) value(expression ast.Expr, at time.Time, age float64) float64 {
	value := func(e ast.Expr) float64 { return a.value(e, at, age) }
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return value(e.X)
	case *ast.BasicLit:
		if number, err := strconv.ParseFloat(e.Value, 64); err == nil {
			return number
		}
	case *ast.Ident:
		if e.Name == a.Metrics[0].ID {
			return age
		}
		if named, found := a.expressions[e.Name]; found {
			return value(named)
		}
	case *ast.BinaryExpr:
		if result, known := operate(e.Op, value(e.X), value(e.Y)); known {
			return result
		}
	case *ast.CallExpr:
		name, first := types.ExprString(e.Fun), value(e.Args[0])
		if name == "IF" && first != 0 {
			return value(e.Args[1])
		} else if name == "IF" {
			return value(e.Args[2])
		}
		if part, known := clockPart(name, at); known {
			return float64(part)
		}
	}
	a.t.Fatalf("cannot work out %s", types.ExprString(expression))
	return 0
}

func operate(op token.Token, x, y float64) (result float64, known bool) {
	var holds bool
	switch op {
	case token.ADD:
		return x + y, true
	case token.SUB:
		return x - y, true
	case token.MUL:
		return x * y, true
	case token.EQL:
		holds = x == y
	case token.LSS:
		holds = x < y
	case token.GEQ:
		holds = x >= y
	case token.LAND:
		holds = x != 0 && y != 0
	default:
		return 0, false
	}
	if holds {
		return 1, true
	}
	return 0, true
}

func clockPart(function string, at time.Time) (part int, known bool) {
	switch function {
	case "MINUTE":
		return at.Minute(), true
	case "HOUR":
		return at.Hour(), true
	case "DAY": // Monday is 1, and Sunday 7
		return (int(at.Weekday())+6)%7 + 1, true
	case "DATE":
		return at.Day(), true
	case "MONTH":
		return int(at.Month()), true
	}
	return 0, false
}
