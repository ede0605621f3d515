//! Certificates in files, read again whenever their contents change.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::serving::Serving;
use super::{Error, issue};

/// Reading a few kilobytes is cheap, and unlike inotify it follows the kubelet's symlink swaps.
const POLL: Duration = Duration::from_secs(1);

/// Serves the pair at once, and returns the task that follows the files from then on.
pub async fn serve_pair(
    cert: PathBuf,
    key: PathBuf,
    serving: Arc<Serving>,
) -> Result<impl Future<Output = ()>, Error> {
    let place = format!("{} with {}", cert.display(), key.display());
    let load = move |[cert, key]: &[Vec<u8>; 2]| {
        let leaf = issue::read_pair(cert, key).map_err(|reason| Error::unusable(&place, reason))?;
        let expires = leaf.validity.end;
        if expires <= Timestamp::now() {
            return Err(Error::unusable(&place, format!("the certificate expired at {expires}")));
        }
        serving.present(leaf);
        tracing::info!(%expires, "loaded the certificate");
        Ok(())
    };
    let paths = [cert, key];
    let contents = read(&paths).await?;
    load(&contents)?;
    Ok(follow(paths, contents, load))
}

pub async fn read<const N: usize>(paths: &[PathBuf; N]) -> Result<[Vec<u8>; N], Error> {
    let mut contents = [const { Vec::new() }; N];
    for (path, content) in paths.iter().zip(&mut contents) {
        let bytes = tokio::fs::read(path).await;
        *content = bytes.map_err(|cause| Error::Read { path: path.clone(), cause })?;
    }
    Ok(contents)
}

/// Calls `load` once for each change. What it refuses is logged once, and changes nothing.
pub async fn follow<const N: usize>(
    paths: [PathBuf; N],
    loaded: [Vec<u8>; N],
    load: impl Fn(&[Vec<u8>; N]) -> Result<(), Error>,
) {
    let mut last = Ok(loaded);
    loop {
        tokio::time::sleep(POLL).await;
        let seen = read(&paths).await.map_err(|error| error.to_string());
        if seen == last {
            continue;
        }
        let outcome = match &seen {
            Ok(contents) => load(contents).map_err(|error| error.to_string()),
            Err(error) => Err(error.clone()),
        };
        if let Err(error) = outcome {
            tracing::warn!(error, "keeping the last good certificate");
        }
        last = seen;
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::certs::issue::Authority;

    fn made_days_ago(days: i64) -> Authority {
        Authority::generate(Timestamp::now() - SignedDuration::from_hours(24 * days)).unwrap()
    }

    #[tokio::test]
    async fn an_expired_certificate_is_refused_with_its_date() {
        let (folder, old) = (tempfile::tempdir().unwrap(), made_days_ago(400));
        let both = folder.path().join("tls.pem");
        std::fs::write(&both, format!("{}{}", old.cert, old.key)).unwrap();
        let error = serve_pair(both.clone(), both, Arc::default()).await.err().unwrap();
        assert!(error.to_string().ends_with(&format!("expired at {}", old.validity.end)));
    }

    #[tokio::test]
    async fn a_missing_file_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tls.crt");
        let error = serve_pair(path.clone(), path.clone(), Arc::default()).await.err().unwrap();
        assert!(error.to_string().starts_with(&format!("cannot read {}: ", path.display())));
    }
}
