package report

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	k8sduration "k8s.io/apimachinery/pkg/util/duration"

	"example.com/installer/internal/outcome"
)

// Status prints the health of an installation. It masks health in place.
func (p *Printer) Status(health *outcome.Health) {
	health.Error, health.Pending = p.safe(health.Error), p.safeChanges(health.Pending)
	for _, cluster := range health.Clusters {
		for _, component := range cluster.Components {
			for _, phase := range component.Phases {
				for i := range phase.Findings {
					finding := &phase.Findings[i]
					finding.Message, finding.Causes, finding.Log = p.safe(finding.Message), p.safeAll(finding.Causes), p.safeAll(finding.Log)
				}
			}
		}
	}
	if p.JSON {
		p.json(health)
		return
	}
	subject := strings.TrimSpace(health.Name + " " + health.Version)
	lines := []string{fmt.Sprintf("%s %s: %s, %s ago", p.tick(health.Healthy), p.out.paint(bold, subject), health.State, age(health.Updated))}
	if health.Error != "" {
		lines = append(lines, "  last error: "+health.Error)
	}
	if health.LockedBy != "" {
		lines = append(lines, "  locked by "+printable(health.LockedBy))
	}
	for _, cluster := range health.Clusters {
		lines = append(lines, p.clusterLines(cluster)...)
	}
	if len(health.Pending) > 0 {
		lines = append(append(lines, "init would:"), indented(p.actionLines(p.out, health.Pending))...)
	}
	p.out.lines(lines)
}

func (p *Printer) clusterLines(cluster outcome.ClusterHealth) []string {
	var lines []string
	for _, component := range cluster.Components {
		lines = append(lines, p.tick(component.Healthy)+" "+component.Name)
		for _, phase := range component.Phases {
			lines = append(lines, fmt.Sprintf("    %-13s %d of %d", phase.Name, phase.Healthy, phase.Objects))
			for _, finding := range phase.Findings {
				line := fmt.Sprintf("      %s %s: %s", p.tick(false), finding.ID, strings.ReplaceAll(string(finding.Condition), "-", " "))
				if finding.Message != "" {
					line += " (" + finding.Message + ")"
				}
				lines = append(append(lines, line), detailLines(p.out, "          ", finding.Causes, finding.Log)...)
			}
		}
	}
	for _, id := range cluster.Kept {
		lines = append(lines, p.out.paint(cyan, "kept")+" "+id.String())
	}
	return append([]string{"cluster " + cluster.Name}, indented(lines)...)
}

func indented(lines []string) []string {
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}

func (p *Printer) tick(ok bool) string {
	if ok {
		return p.out.paint(green, "✓")
	}
	return p.out.paint(red, "✗")
}

// List prints the installations of a cluster.
func (p *Printer) List(all []outcome.Listed) {
	if p.JSON {
		p.json(struct {
			Installations []outcome.Listed `json:"installations"`
		}{all})
		return
	}
	if len(all) == 0 {
		p.err.printf("nothing is installed\n")
		return
	}
	aligned := tabwriter.NewWriter(p.out.writer, 0, 0, 3, ' ', 0)
	table := stream{writer: aligned}
	table.printf("NAME\tVERSION\tNAMESPACE\tSTATE\tOBJECTS\tKEPT\tUPDATED\tRECORD\n")
	for _, row := range all {
		table.printf("%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s\n", row.Name, cmp.Or(row.Version, "-"), cmp.Or(row.Namespace, "-"),
			row.State, row.Objects, row.Kept, age(row.Updated), row.RecordNamespace)
	}
	_ = aligned.Flush()
}

func age(since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return k8sduration.HumanDuration(max(time.Since(since), 0))
}
