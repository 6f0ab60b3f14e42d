package agentless

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/kubeconfig"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

const (
	// These are on the Secret, so that they change in the same write as the token.
	renewedAtAnnotation = "capstan.dev/renewed-at"
	expiresAtAnnotation = "capstan.dev/token-expires-at"

	minTokenLife       = 10 * time.Minute
	minRenewalInterval = time.Second
	renewalTimeout     = 10 * time.Second
)

// renewToken replaces the kubeconfig's credential with a fresh token when that is due.
func (r *Reconciler) renewToken(ctx context.Context, c *fleet.Cluster, s *served, location kubeconfig.Location, access *kubeconfig.Kubeconfig) (reconcile.Result, error) {
	option := c.Object.(*libv1.SveltosCluster).Spec.TokenRequestRenewalOption
	if option == nil {
		return reconcile.Result{}, nil
	}
	renewedAt, due := renewalTimes(access.Secret, access.Key, option.RenewTokenRequestInterval.Duration)
	r.Board.SetTokenRenewed(c, renewedAt)
	if wait := time.Until(due); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}

	token, life, err := mintToken(ctx, access.REST, option)
	if err == nil {
		// The Secret's change is an event, and the next renewal is set from there.
		err = r.storeToken(ctx, location, access, token, life)
	}
	if err == nil {
		s.renewalFailure = ""
		return reconcile.Result{}, nil
	}
	if err = fmt.Errorf("renewing the kubeconfig's token: %w", redact.LocalPorts(err)); err.Error() != s.renewalFailure {
		s.renewalFailure = err.Error()
		r.Recorder.Eventf(c.Object, nil, corev1.EventTypeWarning, "TokenRenewalFailed", "Renew", "%s", plan.Clip(err.Error(), reconciling.MaxEventNote))
	}
	return reconcile.Result{}, err
}

// renewalTimes returns the zero time for a kubeconfig that the hub has not renewed, which is due at once.
// A token is renewed with a third of its life left at the latest, whatever the interval.
func renewalTimes(secret *corev1.Secret, key string, interval time.Duration) (last, due time.Time) {
	last, lastErr := time.Parse(time.RFC3339Nano, secret.Annotations[renewedAtAnnotation])
	expires, expiresErr := time.Parse(time.RFC3339Nano, secret.Annotations[expiresAtAnnotation])
	if lastErr != nil || expiresErr != nil || secret.Annotations[kubeconfig.RenewedFromAnnotation] != content.Digest(secret.Data[key]) {
		return time.Time{}, time.Time{}
	}
	return last, last.Add(max(minRenewalInterval, min(cmp.Or(interval, time.Hour), expires.Sub(last)*2/3)))
}

func mintToken(ctx context.Context, config *rest.Config, option *libv1.TokenRequestRenewalOption) (token string, life time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	spoke, err := kubernetes.NewForConfig(config)
	if err != nil {
		return "", 0, err
	}
	namespace, name := option.SANamespace, option.SAName
	if namespace == "" || name == "" {
		self, err := spoke.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if err != nil {
			return "", 0, err
		}
		account, isAccount := strings.CutPrefix(self.Status.UserInfo.Username, "system:serviceaccount:")
		if !isAccount {
			return "", 0, fmt.Errorf("its user %q is no ServiceAccount: set saNamespace and saName", self.Status.UserInfo.Username)
		}
		ownNamespace, ownName, _ := strings.Cut(account, ":")
		namespace, name = cmp.Or(namespace, ownNamespace), cmp.Or(name, ownName)
	}

	life = 2 * option.RenewTokenRequestInterval.Duration
	if option.TokenDuration != nil && option.TokenDuration.Duration > 0 {
		life = option.TokenDuration.Duration
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(max(life, minTokenLife).Seconds()))}}
	granted, err := spoke.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", 0, err
	}
	return granted.Status.Token, granted.Status.ExpirationTimestamp.Sub(granted.CreationTimestamp.Time), nil
}

func (r *Reconciler) storeToken(ctx context.Context, location kubeconfig.Location, access *kubeconfig.Kubeconfig, token string, life time.Duration) error {
	file := access.File.DeepCopy()
	for name := range file.AuthInfos {
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	data, err := clientcmd.Write(*file)
	if err != nil {
		return err
	}
	secret, now := access.Secret.DeepCopy(), time.Now().UTC()
	secret.Data[cmp.Or(location.RenewedKey, access.Key)] = data
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, kubeconfig.RenewedFromAnnotation, content.Digest(secret.Data[access.Key]))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, renewedAtAnnotation, now.Format(time.RFC3339Nano))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, expiresAtAnnotation, now.Add(life).Format(time.RFC3339Nano))
	return r.Client.Update(ctx, secret)
}
