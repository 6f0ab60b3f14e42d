package command

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"capstan.dev/capstan/pkg/manifest"
)

type clientConfig = clientcmd.ClientConfig

// kubeconfigFiles are read by kubectl's own loader, so that both programs always mean the same cluster.
type kubeconfigFiles struct {
	clientConfig
	paths []string
}

func loadKubeconfig(path, contextName string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	config := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	return kubeconfigFiles{clientConfig: config, paths: rules.GetLoadingPrecedence()}
}

// ClientConfig adds to a failure what is wrong with how a file was saved, which the loader seldom says.
func (k kubeconfigFiles) ClientConfig() (*rest.Config, error) {
	config, err := k.clientConfig.ClientConfig()
	if err == nil {
		if _, _, err = rest.DefaultServerUrlFor(config); err == nil {
			return config, nil
		}
	}
	for _, path := range k.paths {
		// A pipe has been drained, and to open it again could hang.
		if info, statErr := os.Stat(path); statErr != nil || !info.Mode().IsRegular() {
			continue
		}
		data, _ := os.ReadFile(path) // The loader reports a file that cannot be read.
		if mistake := kubeconfigMistake(data); mistake != nil {
			return nil, fmt.Errorf("%w\n%s: %w", err, path, mistake)
		}
	}
	return nil, err
}

func kubeconfigMistake(data []byte) error {
	loads := func(text []byte) bool {
		file, err := clientcmd.Load(text)
		return err == nil && !clientcmdapi.IsConfigEmpty(file)
	}
	tidied, err := manifest.Tidy(data)
	if err == nil && !loads(data) && loads(tidied) {
		return errors.New("kubectl cannot read its encoding or its document markers either; save it as UTF-8, with nothing before its first key")
	}
	return err
}
