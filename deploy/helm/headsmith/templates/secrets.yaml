{{- $security := .Values.security }}
{{- if not (or $security.insecure $security.tokenSecret) }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "headsmith.tokenSecret" .) }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "headsmith.metadata" (list . "token") | nindent 2 }}
data: {{ $kept.data | default (dict "token" (randAlphaNum 40 | b64enc)) | toJson }}
{{- end }}

{{- if not (or $security.insecure $security.tlsSecret) }}
{{- $name := include "headsmith.name" . }}
{{- $hosts := concat (list (include "headsmith.host" .) $name "localhost") $security.hosts }}
{{- $addresses := prepend $security.addresses "127.0.0.1" }}
{{- $names := concat $hosts $addresses | join "," }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "headsmith.tlsSecret" .) }}
{{- if and $kept (ne (dig "metadata" "annotations" "headsmith/names" $names $kept) $names) }}
{{- fail (printf "the certificate in the Secret %s-tls is for other names: delete it, upgrade, and restart the pods" $name) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "headsmith.metadata" (list . "tls") | nindent 2 }}
  annotations: {headsmith/names: {{ quote $names }}}
{{- if $kept }}
data: {{ toJson $kept.data }}
{{- else }}
{{- /* The authority's key is not kept, so nothing else can ever be signed with it. */}}
{{- $authority := genCA (printf "%s authority" $name) (int $security.certificateDays) }}
{{- $identity := genSignedCert $name $addresses $hosts (int $security.certificateDays) $authority }}
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $identity.Cert }}
  tls.key: {{ b64enc $identity.Key }}
{{- end }}
{{- end }}
