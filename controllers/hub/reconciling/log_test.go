package reconciling

import (
	"errors"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
)

func TestDeferringValuesChangesNoLine(t *testing.T) {
	linesOf := func(wrap func(logr.Logger) logr.Logger) (lines []string) {
		log := wrap(funcr.New(func(name, line string) { lines = append(lines, name+line) }, funcr.Options{LogCaller: funcr.All})).WithValues("object", "web")
		first, second := log.WithValues("try", 1), log.WithName("inner").WithValues("try", 2)
		first.Info("Done", "count", 3)
		second.Error(errors.New("refused"), "Retrying")
		log.V(1).Info("Unseen")
		return lines
	}
	NewWithT(t).Expect(linesOf(deferValues)).To(And(HaveLen(2), Equal(linesOf(func(log logr.Logger) logr.Logger { return log }))))
}
